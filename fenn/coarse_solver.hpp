#pragma once

#include <vector>

#include "kernels/voxel/finishes.hpp"
#include "kernels/voxel/medium.hpp"
#include "solvers/skyline.hpp"

namespace fieldgrad {

/// The exact solve on the coarsest level of multigrid. The host factorises it once. A GPU then
/// multiplies by the inverse, since substitution is too serial for it.
class CoarseSolver {
 public:
  CoarseSolver(const Device& device, const Medium<float>& medium, const Array<Diagonal>& diagonal,
               const Array<float>& springs);

  /// The multiply-adds that setting one up takes on the host.
  static double cost(const Device& device, const Lattice& lattice, int components);

  void solve(const float* b, float* x) const;

 private:
  Device device_;
  std::vector<Index> place_;  // Of each unknown in the factor.
  Skyline factor_;
  Array<double> inverse_;
};

}  // namespace fieldgrad
