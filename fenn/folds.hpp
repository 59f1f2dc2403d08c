#pragma once

#include <array>
#include <vector>

#include "kernels/voxel/medium.hpp"
#include "solvers/newton.hpp"

namespace fieldgrad {

/// Judges the displacements of an isotropic solid on a grid: see physics/folds.hpp.
class Folds {
 public:
  Folds(Device host, const Medium<double>& medium);

  NewtonResult::Outcome judge(const Array<double>& u) const;

 private:
  template <int D>
  NewtonResult::Outcome judge_in(const Array<double>& u) const;

  Device host_;
  Lattice lattice_;
  std::vector<char> solid_;
  std::vector<std::array<int, 3>> outer_;
};

}  // namespace fieldgrad
