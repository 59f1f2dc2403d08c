// Finds the displacements that no body can take, though every Gauss point keeps its volume.
#pragma once

#include <Eigen/LU>
#include <array>
#include <functional>

#include "solvers/newton.hpp"

namespace fieldgrad {

/// Bit d of a corner's number is its side along axis d. A simplex has the corners 0, 1, 2 and 4.
template <int D>
struct PlacedCell {
  static constexpr int corners = 1 << D;

  /// Of a box.
  double jacobian_at(int corner) const {
    Eigen::Matrix<double, D, D> edges;
    for (int d = 0; d < D; ++d) edges.col(d) = at[corner | 1 << d] - at[corner & ~(1 << d)];
    return edges.determinant();
  }

  /// Whether two overlap by more than about a hundredth of their size.
  bool overlaps(const PlacedCell& other) const;

  std::array<Eigen::Vector<double, D>, corners> at;
  bool simplex = false;
};

/// Its functions are called on several threads.
template <int D>
struct DisplacedBody {
  Index cells;
  /// Whether a solid cell is inside out at a corner.
  std::function<bool(Index)> is_inverted;

  /// The solid cells that have a free face, in an order whose runs are compact. Any overlap begins
  /// among them.
  Index outer_cells;
  std::function<PlacedCell<D>(Index)> outer_cell;
  /// Whether two of those began apart: without a shared node, or an overlap.
  std::function<bool(Index, Index)> began_apart;

  /// As NonlinearSystem::judge.
  NewtonResult::Outcome judge(const Device& host) const;
};

}  // namespace fieldgrad
