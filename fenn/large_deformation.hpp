#pragma once

#include "fenn/supported_body.hpp"
#include "fieldgrad/fenn/solve.hpp"

namespace fieldgrad {

/// For each unknown, beside what a linear solve holds: five vectors in double, two in float, and
/// its share of the cells' gradients and rotations.
inline constexpr double large_deformation_bytes = 5 * sizeof(double) + 10 * sizeof(float);

struct LoadPath {
  Array<double> u;  ///< At the last step.
  int iterations = 0;
  double error = 0;
  std::string failure;  ///< Why it ends short of the full load, if it does.
};

struct Deformed : LoadPath {
  std::vector<LoadStep> curve;
  Matrix moments;  ///< Of the reactions, at the last step.
};

/// Takes the share of the load, the displacement, its residual and Newton's iterations.
using StepTaken = std::function<void(double, const Array<double>&, const Array<double>&, int)>;

/// Throws InputError for what the neo-Hookean law does not cover.
void check_large_deformation(const Problem& problem, const Geometry& geometry);

/// Raises all loads and prescribed displacements together, in steps that shrink where Newton's
/// method fails and grow again where it is quick. `prescribed` holds those displacements, and
/// zero elsewhere; it is overwritten.
LoadPath follow_load_path(VoxelSystem& linear, const FreeMotions& free_motions,
                          const Array<double>& prescribed, const SolverOptions& options,
                          const StepTaken& step_taken = {});

/// The same, with the force-displacement curve.
Deformed solve_large_deformation(SupportedBody& body, const SolverOptions& options);

}  // namespace fieldgrad
