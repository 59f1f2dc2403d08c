// result.json of `train`, whose keys docs/analog-rnn.md describes.
#pragma once

#include "job/result_json.hpp"

namespace fieldgrad {

nlohmann::ordered_json to_json(const Job& job, const Device& device, const Trained& result,
                               double seconds);

}  // namespace fieldgrad
