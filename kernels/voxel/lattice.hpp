#pragma once

#include "kernels/portable.hpp"

namespace fieldgrad {

/// The cells and nodes of a voxel grid. Node (x, y, z) is the lowest corner of cell (x, y, z).
/// Fields on nodes are stored component by component: [component][z][y][x].
///
/// An axis with as many nodes as cells is periodic. In 2D there is one cell and one node along z.
struct Lattice {
  int dimension = 3;
  Extents cells;
  Extents nodes;
  double spacing[3] = {1, 1, 1};  ///< In 2D, the last is the thickness.

  FIELDGRAD_INLINE bool periodic(int axis) const { return nodes[axis] == cells[axis]; }
  FIELDGRAD_INLINE double cell_volume() const { return spacing[0] * spacing[1] * spacing[2]; }
  FIELDGRAD_INLINE int corners() const { return 1 << dimension; }

  /// The node at a corner of a cell. Bit d of `corner` says that it is on the upper side along d.
  FIELDGRAD_INLINE Index node_at(int x, int y, int z, int corner) const {
    x += corner & 1;
    y += corner >> 1 & 1;
    z += corner >> 2;
    return nodes.at(x == nodes.x ? 0 : x, y == nodes.y ? 0 : y, z == nodes.z ? 0 : z);
  }
};

/// Calls visitor<D>() with the dimension as a constant.
template <class Visitor>
decltype(auto) visit_dimension(int dimension, const Visitor& visitor) {
  return dimension == 2 ? visitor.template operator()<2>() : visitor.template operator()<3>();
}

/// The place of entry (i, j) of a symmetric tensor in the order xx, yy, zz, yz, xz, xy, or in 2D
/// xx, yy, xy.
FIELDGRAD_INLINE constexpr int voigt(int dimension, int i, int j) {
  return i == j ? i : dimension == 2 ? 2 : 6 - i - j;
}

/// The place of entry (i, j) of a symmetric matrix whose lower triangle is stored row by row.
FIELDGRAD_INLINE constexpr int packed(int i, int j) {
  return i < j ? j * (j + 1) / 2 + i : i * (i + 1) / 2 + j;
}

FIELDGRAD_INLINE constexpr int triangle(int n) { return n * (n + 1) / 2; }

}  // namespace fieldgrad
