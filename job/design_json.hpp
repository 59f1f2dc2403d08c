// result.json of `optimize`, whose keys docs/optimization.md describes.
#pragma once

#include "job/result_json.hpp"

namespace fieldgrad {

nlohmann::ordered_json to_json(const Job& job, const Device& device, const Optimized& result);

}  // namespace fieldgrad
