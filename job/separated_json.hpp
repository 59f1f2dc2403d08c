#pragma once

#include "job/result_json.hpp"

namespace fieldgrad {

/// Throws InputError for a probe or a slice outside the grid, and ResourceError if the expanded
/// fields would not fit in memory.
void check_separated_output(const Job& job);

nlohmann::ordered_json to_json(const Job& job, const SeparatedSolution& solution);

}  // namespace fieldgrad
