#pragma once

#include "fenn/supported_body.hpp"
#include "solvers/load_path.hpp"

namespace fieldgrad {

/// For each unknown, beside what a linear solve holds: five vectors in double, two in float, and
/// its share of the cells' gradients and rotations.
inline constexpr double large_deformation_bytes = 5 * sizeof(double) + 10 * sizeof(float);

/// From the linear solution. `prescribed` holds those displacements, and zero elsewhere; it is
/// overwritten.
LoadPath follow_load_path(VoxelSystem& linear, const FreeMotions& free_motions,
                          const Array<double>& prescribed, const SolverOptions& options,
                          const StepTaken& step_taken = {});

}  // namespace fieldgrad
