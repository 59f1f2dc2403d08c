#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fieldgrad/fenn/fields.hpp"
#include "fieldgrad/kernels/device.hpp"
#include "fieldgrad/physics/options.hpp"

namespace fieldgrad {

struct Solution : Fields, SolveFigures {};

using LoadStepError = UnfinishedLoad<Solution>;

/// Throws InputError or ResourceError before any heavy work, and ConvergenceError if the tolerance
/// is not reached.
Solution solve(const Problem& problem, const Device& device = Device::automatic(),
               const SolverOptions& options = {});

}  // namespace fieldgrad
