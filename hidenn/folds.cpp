#include "hidenn/folds.hpp"

#include "kernels/mesh/element.hpp"
#include "physics/folds.hpp"

namespace fieldgrad {
namespace {

// A corner that starts with less than this share of its cell's mean Jacobian is nearly straight, or
// has a short edge. A harmless strain can turn it over, so it is left to the Gauss points.
constexpr double sound_corner = 0.5;

template <int D>
PlacedCell<D> placed(const Piece& piece, const Positions& positions) {
  PlacedCell<D> cell{.at = {}, .simplex = is_simplex(piece.type)};
  cell.at.fill(Eigen::Vector<double, D>::Zero());
  for (int a = 0; a < corners_of(piece.type); ++a) {
    int corner = 0;
    for (int d = 0; d < D; ++d)
      corner |= (cell.simplex ? static_cast<int>(a == d + 1) : box_corner(a, d)) << d;
    cell.at[corner] = positions[piece.nodes[a]].head<D>();
  }
  return cell;
}

template <int D>
bool turns_over(const Piece& piece, const Positions& before, const Positions& after) {
  if (is_simplex(piece.type)) return false;  // Its Jacobian is that of its Gauss point.
  const PlacedCell<D> cell = placed<D>(piece, after);
  for (int corner = 0; corner < cell.corners; ++corner) {
    if (cell.jacobian_at(corner) > 0) continue;
    const double mean = jacobian_of(piece, before, gauss_rule(piece.type, 1)[0]).determinant();
    if (placed<D>(piece, before).jacobian_at(corner) >= sound_corner * mean) return true;
  }
  return false;
}

}  // namespace

MeshFolds::MeshFolds(const MeshBody& body, const Tensor& positions)
    : body_(body), positions_(to_host_vectors(positions)) {
  std::vector<bool> taken(body.topology->cells());
  std::vector<std::int32_t> cells;
  Positions centres;
  for (const Piece& face : body.model.surface.faces) {
    if (taken[face.cell]) continue;
    taken[face.cell] = true;
    cells.push_back(face.cell);
    centres.push_back(centre_of(face, positions_));
  }
  for (const std::int32_t n : compact_order(centres, 1))
    outer_.push_back(body.topology->cell(cells[n]));
}

NewtonResult::Outcome MeshFolds::judge(const Tensor& u) const {
  Positions moved = to_host_vectors(u);
  for (std::size_t n = 0; n < moved.size(); ++n) moved[n] += positions_[n];
  return body_.topology->dimension() == 2 ? judge_in<2>(moved) : judge_in<3>(moved);
}

template <int D>
NewtonResult::Outcome MeshFolds::judge_in(const Positions& moved) const {
  const auto is_inverted = [&](Index n) {
    return body_.model.composition.is_solid(n) &&
           turns_over<D>(body_.topology->cell(n), positions_, moved);
  };
  // The chords on the two sides of a curved crack may cross from the start.
  const auto began_apart = [&](Index a, Index b) {
    const std::span nodes = outer_[a].corners();
    return std::ranges::find_first_of(nodes, outer_[b].corners()) == nodes.end() &&
           !placed<D>(outer_[a], positions_).overlaps(placed<D>(outer_[b], positions_));
  };
  return DisplacedBody<D>{body_.topology->cells(), is_inverted, std::ssize(outer_),
                          [&](Index n) { return placed<D>(outer_[n], moved); }, began_apart}
      .judge(body_.device.host());
}

}  // namespace fieldgrad
