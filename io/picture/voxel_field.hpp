#pragma once

#include <array>
#include <span>

#include "fieldgrad/model/grid.hpp"
#include "io/picture/camera.hpp"

namespace fieldgrad::picture {

using Cell = std::array<Index, 3>;

/// Values on cells or on nodes, seen as a function of position. Positions count in cells, and a 2D
/// grid is one cell thick.
class VoxelField {
 public:
  /// `values` must have the grid's cell shape or node shape, and must outlive this.
  VoxelField(const Grid& grid, const NdArray& values)
      : values_(values.values<double>().data()), on_nodes_(values.shape() != grid.cell_shape()) {
    Index stride = 1;
    for (int axis = 0; axis < grid.dimension(); ++axis) {
      cells_[axis] = grid.cells[axis];
      strides_[axis] = stride;
      stride *= cells_[axis] + (on_nodes_ ? 1 : 0);
    }
  }

  const Cell& cells() const { return cells_; }

  /// False only for an empty cell. It reads one value.
  bool may_be_solid(const Cell& cell) const { return std::isfinite(*first_value(cell)); }

  /// Not finite if the cell is empty, or any of its nodes is.
  double value(const Cell& cell, const Vector& position) const {
    const double* const first = first_value(cell);
    if (!on_nodes_ || !std::isfinite(*first)) return *first;
    const auto between = [&](int axis, double low, double high) {
      return low + (position[axis] - static_cast<double>(cell[axis])) * (high - low);
    };
    const auto in_row = [&](const double* row) { return between(0, row[0], row[1]); };
    const auto in_plane = [&](const double* plane) {
      return between(1, in_row(plane), in_row(plane + strides_[1]));
    };
    return between(2, in_plane(first), in_plane(first + strides_[2]));
  }

  /// The cell that holds `position`, or the nearest one.
  Cell cell_at(const Vector& position) const {
    const auto along = [&](int axis) {
      return std::clamp<Index>(static_cast<Index>(position[axis]), 0, cells_[axis] - 1);
    };
    return {along(0), along(1), along(2)};
  }

 private:
  const double* first_value(const Cell& cell) const {
    return values_ + cell[0] + cell[1] * strides_[1] + cell[2] * strides_[2];
  }

  const double* values_;
  bool on_nodes_;
  Cell cells_{1, 1, 1};
  Cell strides_{};
};

}  // namespace fieldgrad::picture
