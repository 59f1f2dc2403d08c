#pragma once

#include "fenn/supported_body.hpp"
#include "fieldgrad/surrogate/iteration.hpp"

namespace fieldgrad::residual {

/// Repeats u <- u + N(f - K u) in double, until u is within the tolerance. N takes and gives
/// float32 in the multigrid's units. After a step that makes the error grow it calls `weaken`, a
/// few times at most. The result has no fields, and its work leaves out N's. Throws
/// ConvergenceError.
IteratedSolution iterate(SupportedBody& body, const Array<double>& u,
                         const std::function<Tensor(const Tensor&)>& network,
                         const std::function<void()>& weaken, const SolverOptions& options);

}  // namespace fieldgrad::residual
