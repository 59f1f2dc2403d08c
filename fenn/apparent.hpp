#pragma once

#include "fieldgrad/fenn/solve.hpp"

namespace fieldgrad {

/// If the problem is a test between two plates, sets what the test would report: the mean stress
/// over the mean strain, or the mean heat flux over the mean gradient, on the whole cross-section.
void add_apparent_properties(const Problem& problem, const Grid& grid, Solution& solution);

}  // namespace fieldgrad
