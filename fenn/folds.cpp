#include "fenn/folds.hpp"

#include <algorithm>
#include <bit>

#include "physics/folds.hpp"

namespace fieldgrad {
namespace {

// With lengths along each axis in cells.
template <int D>
PlacedCell<D> placed(const Lattice& lattice, const Array<double>& u,
                     const std::array<int, 3>& site) {
  PlacedCell<D> cell;
  for (int corner = 0; corner < cell.corners; ++corner) {
    const Index node = lattice.node_at(site[0], site[1], site[2], corner);
    for (int d = 0; d < D; ++d) {
      cell.at[corner][d] = site[d] + (corner >> d & 1) +
                           u[d * lattice.nodes.count() + node] * (1 / lattice.spacing[d]);
    }
  }
  return cell;
}

// Along Morton's curve.
bool comes_before(const std::array<int, 3>& a, const std::array<int, 3>& b) {
  const int axis = std::ranges::max(
      {0, 1, 2}, {}, [&](int d) { return std::bit_width(static_cast<unsigned>(a[d] ^ b[d])); });
  return a[axis] < b[axis];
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
    if (exposed) outer_.push_back(site);
  }
  std::ranges::sort(outer_, comes_before);
}

NewtonResult::Outcome Folds::judge(const Array<double>& u) const {
  return lattice_.dimension == 2 ? judge_in<2>(u.on(host_)) : judge_in<3>(u.on(host_));
}

template <int D>
NewtonResult::Outcome Folds::judge_in(const Array<double>& u) const {
  const auto is_inverted = [&](Index n) {
    if (solid_[n] == 0) return false;
    const PlacedCell<D> cell = placed<D>(lattice_, u, place_of(lattice_.cells, n));
    bool inverted = false;
    for (int corner = 0; corner < cell.corners; ++corner)
      inverted |= !(cell.jacobian_at(corner) > 0);
    return inverted;
  };
  const auto began_apart = [&](Index a, Index b) {
    int apart = 0;
    for (int d = 0; d < D; ++d) apart = std::max(apart, std::abs(outer_[a][d] - outer_[b][d]));
    return apart > 1;
  };
  return DisplacedBody<D>{std::ssize(solid_), is_inverted, std::ssize(outer_),
                          [&](Index n) { return placed<D>(lattice_, u, outer_[n]); }, began_apart}
      .judge(host_);
}

}  // namespace fieldgrad
