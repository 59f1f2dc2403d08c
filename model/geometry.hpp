#pragma once

#include <array>
#include <string>
#include <vector>

#include "fieldgrad/model/problem.hpp"
#include "kernels/voxel/lattice.hpp"
#include "model/expression.hpp"

namespace fieldgrad {

/// The indices of a cell or a node.
using Site = std::array<int, 3>;

inline Site site_of(Extents extents, Index offset) {
  return {static_cast<int>(offset % extents.x), static_cast<int>(offset / extents.x % extents.y),
          static_cast<int>(offset / extents.plane())};
}

inline Index offset_of(Extents extents, const Site& site) {
  return extents.at(site[0], site[1], site[2]);
}

/// The site at a corner of a cell, as in Lattice::node_at.
inline Site corner_of(const Site& cell, int corner) {
  return {cell[0] + (corner & 1), cell[1] + (corner >> 1 & 1), cell[2] + (corner >> 2)};
}

/// The cell that has a node at that corner. It may lie outside the grid.
inline Site cell_with_corner(const Site& node, int corner) {
  return {node[0] - (corner & 1), node[1] - (corner >> 1 & 1), node[2] - (corner >> 2)};
}

/// A corner's multilinear shape function, at `local` cell lengths from the lowest corner.
inline double shape_function(int dimension, int corner, const Point& local) {
  double value = 1;
  for (int d = 0; d < dimension; ++d) value *= (corner >> d & 1) != 0 ? local[d] : 1 - local[d];
  return value;
}

/// A problem's grid, checked and complete.
class Geometry {
 public:
  /// Throws InputError. It allocates nothing that grows with the grid.
  explicit Geometry(const Problem& problem);

  const Grid& grid() const { return grid_; }
  int dimension() const { return lattice_.dimension; }
  /// It is not periodic.
  const Lattice& lattice() const { return lattice_; }
  Lattice periodic_lattice() const;
  Extents cells() const { return lattice_.cells; }
  Extents nodes() const { return lattice_.nodes; }

  /// The point that lies `local` cell lengths from a node. It is rounded to 13 decimal digits of
  /// the grid's extent, so that "x <= 0.3" holds at the third node of spacing 0.1.
  Point position(const Site& node, const Point& local = {}) const;

  /// Such as "(0.1, 0, 2)".
  std::string describe(const Point& point) const;
  /// Such as "x from 0 to 1, y from 0 to 2".
  std::string describe_extent() const;

 private:
  Grid grid_;
  Lattice lattice_;
  Point origin_{};
  Point rounding_{1, 1, 1};
};

inline constexpr Point cell_centre{0.5, 0.5, 0.5};

}  // namespace fieldgrad
