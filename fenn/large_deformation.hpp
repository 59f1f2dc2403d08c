#pragma once

#include "fenn/supported_body.hpp"
#include "fieldgrad/fenn/solve.hpp"

namespace fieldgrad {

/// For each unknown, beside what a linear solve holds: five vectors in double, two in float, and
/// its share of the cells' gradients and rotations.
inline constexpr double large_deformation_bytes = 5 * sizeof(double) + 10 * sizeof(float);

struct Deformed {
  Array<double> u;  ///< At the last step of the curve.
  std::vector<LoadStep> curve;
  Matrix moments;  ///< Of the reactions, at that step.
  int iterations = 0;
  double error = 0;
  std::string failure;  ///< Why the curve ends short of the full load, if it does.
};

/// Throws InputError for what the neo-Hookean law does not cover.
void check_large_deformation(const Problem& problem, const Geometry& geometry);

/// Raises all loads and prescribed displacements together, in steps that shrink where Newton's
/// method fails and grow again where it is quick. The linear multigrid, turned with each cell,
/// preconditions the tangent.
Deformed solve_large_deformation(SupportedBody& body, const SolverOptions& options);

}  // namespace fieldgrad
