#include "physics/folds.hpp"

#include <bit>

#include "model/box_tree.hpp"

namespace fieldgrad {
namespace {

constexpr Index cells_per_block = 2048;
// How far inside its cell a probe lies, so that cells that merely touch do not count.
constexpr double inset = 0.01;
constexpr int most_newton_steps = 12;

template <int D>
using Point = Eigen::Vector<double, D>;

template <int D>
bool has_corner(const PlacedCell<D>& cell, unsigned corner) {
  return !cell.simplex || std::popcount(corner) < 2;
}

template <int D>
Eigen::AlignedBox<double, D> box_of(const PlacedCell<D>& cell) {
  Eigen::AlignedBox<double, D> bounds;
  for (int corner = 0; corner < cell.corners; ++corner) {
    if (has_corner(cell, corner)) bounds.extend(cell.at[corner]);
  }
  return bounds;
}

template <int D>
Point<D> local_centre(const PlacedCell<D>& cell) {
  return Point<D>::Constant(cell.simplex ? 1.0 / (D + 1) : 0.5);
}

template <int D>
Point<D> position(const PlacedCell<D>& cell, const Point<D>& local) {
  std::array points = cell.at;
  for (int d = D - 1; d >= 0; --d) {
    if (cell.simplex) {
      points[0] += local[d] * (cell.at[1 << d] - cell.at[0]);
    } else {
      for (int n = 0; n < 1 << d; ++n) points[n] += local[d] * (points[n + (1 << d)] - points[n]);
    }
  }
  return points[0];
}

// Newton's method on `position`, which is linear along each axis.
template <int D>
bool holds(const PlacedCell<D>& cell, const Point<D>& point) {
  Point<D> local = local_centre(cell);
  for (int step = 0; step < most_newton_steps; ++step) {
    const Point<D> here = position(cell, local);
    Eigen::Matrix<double, D, D> slopes;
    for (int d = 0; d < D; ++d) slopes.col(d) = position<D>(cell, local + Point<D>::Unit(d)) - here;
    const Point<D> change = slopes.inverse() * (point - here);
    local += change;
    if (cell.simplex || change.norm() < inset / 100)
      return local.minCoeff() > 0 && (cell.simplex ? local.sum() : local.maxCoeff()) < 1;
  }
  return false;
}

// It tries the cell's centre, and the points just inside its corners.
template <int D>
bool reaches_into(const PlacedCell<D>& cell, const PlacedCell<D>& other) {
  const Eigen::AlignedBox<double, D> bounds = box_of(other);
  const auto reaches = [&](const Point<D>& local) {
    const Point<D> point = position(cell, local);
    return bounds.contains(point) && holds(other, point);
  };
  const Point<D> centre = local_centre(cell);
  for (int corner = 0; corner < cell.corners; ++corner) {
    Point<D> local;
    for (int d = 0; d < D; ++d) local[d] = corner >> d & 1;
    if (has_corner(cell, corner) && reaches(local + inset / centre[0] * (centre - local)))
      return true;
  }
  return reaches(centre);
}

}  // namespace

template <int D>
bool PlacedCell<D>::overlaps(const PlacedCell& other) const {
  return reaches_into(*this, other) || reaches_into(other, *this);
}

template <int D>
NewtonResult::Outcome DisplacedBody<D>::judge(const Device& host) const {
  std::atomic<bool> inverted = false;
  cpu::in_blocks(cpu::backend_of(host), cells, cells_per_block, [&](Index first, Index last) {
    for (Index n = first; n < last && !inverted; ++n) {
      if (is_inverted(n)) inverted = true;
    }
  });
  if (inverted) return NewtonResult::Outcome::inadmissible;

  std::vector<Eigen::AlignedBox<double, D>> boxes(outer_cells);
  for (Index n = 0; n < outer_cells; ++n) boxes[n] = box_of(outer_cell(n));
  const bool overlapping = BoxTree<D>(std::move(boxes)).any_meeting(host, [&](Index a, Index b) {
    return began_apart(a, b) && outer_cell(a).overlaps(outer_cell(b));
  });
  return overlapping ? NewtonResult::Outcome::overlapping : NewtonResult::Outcome::converged;
}

template struct PlacedCell<2>;
template struct PlacedCell<3>;
template struct DisplacedBody<2>;
template struct DisplacedBody<3>;

}  // namespace fieldgrad
