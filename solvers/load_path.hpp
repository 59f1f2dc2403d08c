#pragma once

#include "solvers/newton.hpp"

namespace fieldgrad {

struct LoadPath {
  Array<double> u;  ///< At the last step.
  int iterations = 0;
  double error = 0;
  std::string failure;  ///< Why it ends short of the full load, if it does.
};

/// Takes the share of the load, the displacement, its residual and Newton's iterations.
using StepTaken = std::function<void(double, const Array<double>&, const Array<double>&, int)>;

/// Raises all loads and prescribed displacements together, in steps of at most 1 / `steps` that
/// shrink where Newton's method fails and grow again where it is quick. `slope` holds the linear
/// solution, and is overwritten.
LoadPath follow_load_path(const Device& device, NonlinearSystem& system, const Array<double>& slope,
                          int steps, double tolerance, const StepTaken& step_taken);

}  // namespace fieldgrad
