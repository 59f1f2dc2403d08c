#pragma once

#include "fenn/supported_body.hpp"
#include "fieldgrad/fenn/solve.hpp"

namespace fieldgrad {

/// For each unknown, beside what a linear solve holds: six vectors in double and two in float.
inline constexpr double large_deformation_bytes = 6 * sizeof(double) + 2 * sizeof(float);

struct Deformed {
  Array<double> u;  ///< At the last step of the curve.
  std::vector<LoadStep> curve;
  int iterations = 0;
  double error = 0;
  std::string failure;  ///< Why the curve ends short of the full load, if it does.
};

/// Throws InputError for what the neo-Hookean law does not cover.
void check_large_deformation(const Problem& problem, const Geometry& geometry);

/// Raises all loads and prescribed displacements together, in steps that shrink where Newton's
/// method fails and grow again where it is quick. The linear multigrid preconditions the tangent.
Deformed solve_large_deformation(SupportedBody& body, const SolverOptions& options);

}  // namespace fieldgrad
