#pragma once

#include <string>
#include <vector>

#include "fieldgrad/fenn/homogenize.hpp"

namespace fieldgrad {

/// Each throws the InputError or ResourceError that the work itself would.
Outline check_solve(const Problem& problem, const Device& device,
                    const SolverOptions& options = {});
Outline check_homogenize(const Problem& problem, const Device& device,
                         const HomogenizeOptions& options = {});

}  // namespace fieldgrad
