#include "hidenn/cell_finder.hpp"

#include <fmt/format.h>

#include "fieldgrad/error.hpp"

namespace fieldgrad {
namespace {

constexpr double slack = 0.01;
constexpr int most_newton_steps = 12;

// Its coordinates in the cell, by Newton's method.
Vector3d local_point(const Piece& cell, const Positions& positions, const Vector3d& point) {
  Vector3d at = gauss_rule(cell.type, 1).front().at;
  for (int n = 0; n < most_newton_steps; ++n) {
    const CellPoint here(cell, positions, {cell.type, at});
    const Vector3d step = here.inverse * (point - here.position);
    at += step;
    if (is_simplex(cell.type) || step.norm() < 1e-9) return at;
  }
  return Vector3d::Constant(INFINITY);
}

}  // namespace

CellFinder::CellFinder(const Topology& topology, const Positions& positions,
                       const std::function<bool(Index)>& takes)
    : topology_(topology), positions_(positions) {
  std::vector<std::int32_t> taken;
  Positions centres;
  for (Index cell = 0; cell < topology.cells(); ++cell) {
    if (!takes(cell)) continue;
    taken.push_back(static_cast<std::int32_t>(cell));
    centres.push_back(centre_of(topology.cell(cell), positions));
  }
  std::vector<Eigen::AlignedBox3d> boxes;
  for (const std::int32_t n : compact_order(centres, 1)) {
    const Piece cell = topology.cell(cells_.emplace_back(taken[n]));
    Eigen::AlignedBox3d box;
    for (const Index node : cell.corners()) box.extend(positions[node]);
    const Vector3d margin = Vector3d::Constant(slack * box.sizes().norm());
    boxes.emplace_back(box.min() - margin, box.max() + margin);
  }
  boxes_ = BoxTree<3>(std::move(boxes));
}

std::optional<CellFinder::Found> CellFinder::find(const Vector3d& point) const {
  std::optional<Found> best;
  double excess = slack;
  if (!point.allFinite()) return best;
  boxes_.any_holding(point, [&](Index box) {
    const Piece cell = topology_.cell(cells_[box]);
    const Vector3d at = local_point(cell, positions_, point);
    const double outside = std::max(-at.head(topology_.dimension()).minCoeff(),
                                    (is_simplex(cell.type) ? at.sum() : at.maxCoeff()) - 1);
    if (!(outside < excess)) return false;
    excess = outside;
    best.emplace(cell, ReferencePoint(cell.type, at));
    return excess <= 0;
  });
  return best;
}

void refuse_seams(const Topology& topology, const std::string& source) {
  std::vector<Piece> faces;
  std::vector<bool> outer(topology.cells());
  for (Index index = 0; index < topology.cells(); ++index) {
    for (int f = 0; f < Topology::faces_of(topology.block_of(index).type); ++f) {
      if (topology.neighbour(index, f) >= 0) continue;
      faces.push_back(Topology::face(topology.cell(index), f));
      outer[index] = true;
    }
  }
  const CellFinder finder(topology, topology.positions, [&](Index cell) { return outer[cell]; });
  for (const Piece& face : faces) {
    const Vector3d centre = centre_of(face, topology.positions);
    const std::optional found = finder.find(
        centre + 1e-4 * (centre - centre_of(topology.cell(face.cell), topology.positions)));
    if (!found || found->cell.cell == face.cell || std::ranges::min(found->point.shape) < -1e-12)
      continue;
    throw InputError(
        source,
        fmt::format("{} touches {} without sharing a face, so nothing would pass between them; in "
                    "Gmsh, join the parts with "
                    "BooleanFragments or Coherence. If it is a crack, give [mesh] cracks = true",
                    topology.describe_cell(face.cell), topology.describe_cell(found->cell.cell)));
  }
}

}  // namespace fieldgrad
