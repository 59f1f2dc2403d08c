#pragma once

#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad {

/// A box of equal cells in 2D or 3D. Lists are in x, y, z order.
struct Grid {
  /// In a Problem it may be left empty if the image or a material's array gives it.
  std::vector<Index> cells{};
  /// One number, or one per axis.
  std::vector<double> spacing{1.0};
  /// The lowest corner. Empty means zero.
  std::vector<double> origin{};

  int dimension() const { return static_cast<int>(cells.size()); }
  double spacing_along(int axis) const { return spacing[spacing.size() == 1 ? 0 : axis]; }
  double origin_along(int axis) const { return origin.empty() ? 0 : origin[axis]; }

  /// The shape of an array with one entry per cell: (z, y, x).
  Shape cell_shape() const { return {cells.rbegin(), cells.rend()}; }

  /// The shape of an array with one entry per node.
  Shape node_shape() const {
    Shape shape = cell_shape();
    for (Index& extent : shape) ++extent;
    return shape;
  }
};

}  // namespace fieldgrad
