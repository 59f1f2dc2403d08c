// The iteration u <- u + N(f - K u) on a voxel grid, with a trained network N. See
// docs/learned-iterations.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "fieldgrad/fenn/fields.hpp"
#include "fieldgrad/kernels/tensor.hpp"

namespace fieldgrad {

struct IterationTraining {
  /// The most steps of L-BFGS.
  int steps = 20;
  /// How many iterations each random error is followed through.
  int rollout = 8;
  std::uint64_t seed = 0;
  /// Called with each step and its loss. It may throw to stop the work.
  std::function<void(int, double)> progress{};
};

struct IteratedSolution : Fields {
  int iterations = 0;
  /// Relative, in energy or in the Euclidean norm, whichever is larger.
  double error = 0;
  /// All arithmetic, with the set-up and the checks, in products with K. A sweep of Jacobi's method
  /// takes one.
  double work = 0;
  /// Sentences that the user should see.
  std::vector<std::string> notes;
};

/// N is linear and has no bias, so the true solution is its fixed point whatever it has learned.
class LearnedIteration {
 public:
  /// Untrained, for heat or elasticity in 2D or 3D. Throws UsageError for any other.
  LearnedIteration(Physics physics, int dimension, const Device& device = Device::automatic());

  /// Learns to shrink random errors on the problems' grids, materials and supports. Returns the
  /// factor by which an iteration then shrinks them. It starts afresh, and whatever it throws, it
  /// keeps the filters that are best on these problems, which may be those that it had.
  double train(const std::vector<Problem>& problems, const IterationTraining& options = {});

  /// On a grid of any size. Throws as `solve` does, and so ConvergenceError if it diverges or
  /// misses the tolerance.
  IteratedSolution solve(const Problem& problem, const SolverOptions& options = {}) const;

  /// Of shape (2, component, component, [3,] 3, 3): for the grid itself, and for all coarser
  /// scales.
  const Tensor& filters() const { return filters_; }

  void save(const std::filesystem::path& path) const;
  /// Throws InputError for a damaged or foreign file.
  static LearnedIteration load(const std::filesystem::path& path,
                               const Device& device = Device::automatic());

 private:
  explicit LearnedIteration(Tensor filters) : filters_(std::move(filters)) {}

  void expect_own_kind(const Problem& problem) const;

  Tensor filters_;
};

}  // namespace fieldgrad
