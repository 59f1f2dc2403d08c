#include "fenn/folds.hpp"

#include <Eigen/Geometry>
#include <Eigen/LU>
#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/cpu/parallel.hpp"

namespace fieldgrad {
namespace {

constexpr Index cells_per_block = 2048;
// How far inside its cell a probe lies, so that cells that merely touch do not count.
constexpr double inset = 0.01;
constexpr int most_newton_steps = 12;

// A displaced cell, with lengths along each axis in cells.
template <int D>
class Cell {
 public:
  using Point = Eigen::Vector<double, D>;
  using Box = Eigen::AlignedBox<double, D>;
  static constexpr int corners = 1 << D;

  Cell(const Lattice& lattice, const Array<double>& u, const std::array<int, 3>& site) {
    for (int corner = 0; corner < corners; ++corner) {
      const Index node = lattice.node_at(site[0], site[1], site[2], corner);
      for (int d = 0; d < D; ++d) {
        at_[corner][d] = site[d] + (corner >> d & 1) +
                         u[d * lattice.nodes.count() + node] * (1 / lattice.spacing[d]);
      }
    }
  }

  bool is_inverted() const {
    bool inverted = false;
    for (int corner = 0; corner < corners; ++corner) {
      Eigen::Matrix<double, D, D> edges;
      for (int d = 0; d < D; ++d) edges.col(d) = at_[corner | 1 << d] - at_[corner & ~(1 << d)];
      inverted |= !(edges.determinant() > 0);
    }
    return inverted;
  }

  Box box() const {
    Box bounds;
    for (const Point& corner : at_) bounds.extend(corner);
    return bounds;
  }

  /// It tries the points just inside its corners, and its centre.
  bool reaches_into(const Cell& other) const {
    const Box bounds = other.box();
    for (int probe = 0; probe <= corners; ++probe) {
      Point local = Point::Constant(0.5);
      for (int d = 0; d < D && probe < corners; ++d)
        local[d] = (probe >> d & 1) != 0 ? 1 - inset : inset;
      const Point point = position(local);
      if (bounds.contains(point) && other.holds(point)) return true;
    }
    return false;
  }

 private:
  Point position(const Point& local) const {
    std::array<Point, corners> points = at_;
    for (int d = D - 1; d >= 0; --d) {
      for (int n = 0; n < 1 << d; ++n) points[n] += local[d] * (points[n + (1 << d)] - points[n]);
    }
    return points[0];
  }

  // Newton's method on `position`, which is linear along each axis.
  bool holds(const Point& point) const {
    Point local = Point::Constant(0.5);
    for (int step = 0; step < most_newton_steps; ++step) {
      const Point here = position(local);
      Eigen::Matrix<double, D, D> slopes;
      for (int d = 0; d < D; ++d) slopes.col(d) = position(local + Point::Unit(d)) - here;
      const Point change = slopes.inverse() * (point - here);
      local += change;
      if (change.norm() < inset / 100) return local.minCoeff() > 0 && local.maxCoeff() < 1;
    }
    return false;
  }

  std::array<Point, corners> at_;
};

template <class Test>
bool any_below(const Device& host, Index count, const Test& test) {
  std::atomic<bool> found = false;
  cpu::in_blocks(cpu::backend_of(host), count, cells_per_block, [&](Index first, Index last) {
    for (Index n = first; n < last && !found; ++n) {
      if (test(n)) found = true;
    }
  });
  return found;
}

std::array<int, 3> place_of(Extents cells, Index cell) {
  return {static_cast<int>(cell % cells.x), static_cast<int>(cell / cells.x % cells.y),
          static_cast<int>(cell / cells.plane())};
}

}  // namespace

Folds::Folds(Device host, const Medium<double>& medium)
    : host_(std::move(host)), lattice_(medium.lattice), solid_(lattice_.cells.count()) {
  const Extents cells = lattice_.cells;
  const Array<double> shear_moduli = medium.values.on(host_);
  for (Index n = 0; n < cells.count(); ++n) solid_[n] = static_cast<char>(shear_moduli[n] > 0);
  const std::array<Index, 3> strides{1, cells.x, cells.plane()};
  for (Index n = 0; n < cells.count(); ++n) {
    const std::array site = place_of(cells, n);
    bool exposed = false;
    for (int d = 0; d < lattice_.dimension && solid_[n] != 0; ++d) {
      exposed = exposed || site[d] == 0 || site[d] == cells[d] - 1 || solid_[n - strides[d]] == 0 ||
                solid_[n + strides[d]] == 0;
    }
    if (exposed) surface_.push_back(site);
  }
}

bool Folds::inverts(const Array<double>& u) const {
  return visit_dimension(lattice_.dimension, [&]<int D>() {
    return any_below(host_, std::ssize(solid_), [&](Index n) {
      return solid_[n] != 0 && Cell<D>(lattice_, u, place_of(lattice_.cells, n)).is_inverted();
    });
  });
}

bool Folds::overlaps(const Array<double>& u) const {
  return lattice_.dimension == 2 ? overlaps_in<2>(u) : overlaps_in<3>(u);
}

// Each cell is listed in the bins that its box meets, and pairs are sought within bins. Bins are
// hashed, since a bent body fills little of its own box.
template <int D>
bool Folds::overlaps_in(const Array<double>& u) const {
  using Point = Cell<D>::Point;
  const Index count = std::ssize(surface_);
  std::vector<Eigen::AlignedBox<double, D>> boxes;
  boxes.reserve(count);
  Point bin = Point::Zero();
  for (const auto& site : surface_) {
    boxes.push_back(Cell<D>(lattice_, u, site).box());
    bin += boxes.back().sizes() * (2 / static_cast<double>(count));
  }
  const std::size_t bins = std::bit_ceil(surface_.size());
  const auto list = [&](const auto& visit) {
    for (Index n = 0; n < count; ++n) {
      std::array<Index, 3> low{}, high{};
      for (int d = 0; d < D; ++d) {
        low[d] = static_cast<Index>(std::floor(boxes[n].min()[d] / bin[d]));
        high[d] = static_cast<Index>(std::floor(boxes[n].max()[d] / bin[d]));
      }
      for (Index z = low[2]; z <= high[2]; ++z) {
        for (Index y = low[1]; y <= high[1]; ++y) {
          const std::size_t row = (static_cast<std::size_t>(z) * 40'503 + y) * 2'654'435'761;
          for (Index x = low[0]; x <= high[0]; ++x) visit((row + x) & (bins - 1), n);
        }
      }
    }
  };
  std::vector<Index> starts(bins + 1);
  list([&](std::size_t at, Index /*cell*/) { ++starts[at]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Index> members(starts.back());
  list([&](std::size_t at, Index cell) { members[--starts[at]] = cell; });

  const auto overlap = [&](Index a, Index b) {
    int apart = 0;
    for (int d = 0; d < D; ++d) apart = std::max(apart, std::abs(surface_[a][d] - surface_[b][d]));
    if (apart < 2 || !boxes[a].intersects(boxes[b])) return false;
    const Cell<D> one(lattice_, u, surface_[a]), other(lattice_, u, surface_[b]);
    return one.reaches_into(other) || other.reaches_into(one);
  };
  return any_below(host_, static_cast<Index>(bins), [&](Index at) {
    for (Index i = starts[at]; i < starts[at + 1]; ++i) {
      for (Index j = starts[at]; j < i; ++j) {
        if (overlap(members[i], members[j])) return true;
      }
    }
    return false;
  });
}

}  // namespace fieldgrad
