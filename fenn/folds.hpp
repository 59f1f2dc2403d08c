#pragma once

#include <array>
#include <vector>

#include "kernels/voxel/medium.hpp"

namespace fieldgrad {

/// Finds the displacements of an isotropic solid that no body can take, though every Gauss point
/// keeps its volume. Displacements are in host memory.
class Folds {
 public:
  Folds(Device host, const Medium<double>& medium);

  /// Whether a cell is inside out at a corner.
  bool inverts(const Array<double>& u) const;
  /// Whether two cells that share no node overlap, by more than about a hundredth of their size.
  bool overlaps(const Array<double>& u) const;

 private:
  template <int D>
  bool overlaps_in(const Array<double>& u) const;

  Device host_;
  Lattice lattice_;
  std::vector<char> solid_;
  /// The solid cells that have a free face. Any overlap begins among them.
  std::vector<std::array<int, 3>> surface_;
};

}  // namespace fieldgrad
