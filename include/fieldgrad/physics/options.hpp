#pragma once

#include <functional>
#include <string>

namespace fieldgrad {

struct Progress {
  std::string stage;  ///< Such as "heat", "case xy" or "load 40%".
  int iteration;
  double error;  ///< Estimated, relative.
};

/// Sparse Cholesky, or matrix-free conjugate gradients.
enum class LinearMethod { automatic, direct, iterative };

struct SolverOptions {
  /// The relative error to reach: of the fields for `solve`, of the matrix for `homogenize`.
  double tolerance = 1e-6;
  /// The most that any one linear solve may take.
  int iterations = 10000;
  /// For large deformation: no load step is larger than one over this.
  int steps = 10;
  /// Called after each iteration. It may throw to stop the work.
  std::function<void(const Progress&)> progress{};
  /// For meshes.
  LinearMethod method = LinearMethod::automatic;
  /// Along each axis of a mesh's quadrilaterals and hexahedra: 2 or 3. `adapt` always takes 3.
  int gauss_points = 2;
};

/// In seconds.
struct Timings {
  double model = 0;  ///< Checking the problem, and resolving materials, supports and loads.
  double setup = 0;  ///< Moving it to the device, and building multigrid.
  double solve = 0;
};

}  // namespace fieldgrad
