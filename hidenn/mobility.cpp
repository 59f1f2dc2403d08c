#include "hidenn/mobility.hpp"

#include <utility>

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <map>
#include <set>

#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

// Faces that meet at an angle below its root are in one plane.
constexpr double coplanar = 1e-12;

class Features {
 public:
  // `forbidden` has a matrix for each node, whose null space it may move in.
  Features(const MeshBody& body, std::vector<Matrix3d>& forbidden)
      : body_(body), topology_(*body.topology), forbidden_(forbidden) {}

  std::vector<std::string> add_all() {
    for (Index node = 0; node < topology_.nodes(); ++node) {
      if (!body_.model.surface.touches[node]) pin(node);
    }
    add_interfaces();
    add_groups();
    add_fixes();
    add_values();
    add_conditions();
    pin_around(singular_);
    return notes_;
  }

 private:
  void pin(Index node) { forbidden_[node] += Matrix3d::Identity(); }

  void pin(const Piece& piece) {
    for (const Index node : piece.corners()) pin(node);
  }

  void stay_on(const Piece& piece) {
    const std::span corners = piece.corners();
    const auto edge = [&](std::size_t from, std::size_t step) -> Vector3d {
      return (topology_.positions[corners[(from + step) % corners.size()]] -
              topology_.positions[corners[from]])
          .normalized();
    };
    Matrix3d across = corners.size() > 2 ? Matrix3d::Zero().eval() : Matrix3d::Identity();
    if (corners.size() == 2) across -= edge(0, 1) * edge(0, 1).transpose();
    for (std::size_t a = 0; a < corners.size() && corners.size() > 2; ++a) {
      const Vector3d normal = edge(a, 1).cross(edge(a, corners.size() - 1)).normalized();
      across += normal * normal.transpose();
    }
    for (const Index node : corners) forbidden_[node] += across;
  }

  // Pieces of one dimension keep their place, and so does their border, and its border.
  void keep(const std::vector<Piece>& pieces) {
    std::map<std::array<std::int32_t, 4>, std::pair<Piece, int>> sides;
    for (const Piece& piece : pieces) {
      stay_on(piece);
      for (int f = 0; f < Topology::faces_of(piece.type); ++f) {
        const Piece side = Topology::face(piece, f);
        ++sides.try_emplace(key_of(side), side, 0).first->second.second;
      }
    }
    std::vector<Piece> border;
    for (const auto& [key, side] : sides) {
      if (side.second != 2) border.push_back(side.first);
    }
    if (!border.empty()) keep(border);
  }

  // The faces between each two kinds of cell, of which the outside is one.
  void add_interfaces() {
    using Kind = std::pair<int, std::vector<int>>;
    const Composition& composition = body_.model.composition;
    const auto kind_of = [&](Index cell) {
      return cell < 0 ? Kind{-1, {}}
                      : Kind{composition.arrays().phase[cell], topology_.block_of(cell).groups};
    };
    std::map<std::pair<Kind, Kind>, std::vector<Piece>> interfaces;
    for (Index index = 0; index < topology_.cells(); ++index) {
      const Piece cell = topology_.cell(index);
      const Kind own = kind_of(index);
      for (int f = 0; f < Topology::faces_of(cell.type); ++f) {
        if (Kind beyond = kind_of(topology_.neighbour(index, f)); beyond < own)
          interfaces[{own, std::move(beyond)}].push_back(Topology::face(cell, f));
      }
    }
    for (const auto& [kinds, faces] : interfaces) keep(faces);
  }

  void add_groups() {
    std::map<int, std::vector<Piece>> groups;
    for (const ElementBlock& block : topology_.mesh.blocks) {
      for (Index n = 0; n < block.size() && dimension_of(block.type) < topology_.dimension(); ++n) {
        for (const int group : block.groups) groups[group].push_back(Topology::element(block, n));
      }
    }
    for (const auto& [group, pieces] : groups) keep(pieces);
  }

  void add_fixes() {
    const Problem& problem = body_.problem;
    for (int f = 0; f < std::ssize(problem.fixes); ++f) {
      const MeshSelected selected(problem.fixes[f].on, fmt::format("fix[{}].on", f),
                                  problem.sources, topology_, body_.model.surface);
      const bool varies = std::ranges::any_of(
          slots_of(problem, Slot::Part::fix, f),
          [&](const Slot& slot) { return !is_uniform(value_at(problem, slot)); });
      keep(selected.faces);
      std::set<Index> on_faces;
      for (const Piece& face : selected.faces)
        on_faces.insert(face.corners().begin(), face.corners().end());
      for (const Index node : selected.nodes) {
        if (varies) pin(node);
        if (!on_faces.contains(node)) singular_.insert(node);
      }
    }
  }

  static bool is_uniform(const Value& value) {
    return value.number() != nullptr ||
           (value.expression() != nullptr &&
            Expression(*value.expression(), "", 3, false).is_constant());
  }

  // Points of quadrature could slip across a jump in an expression, and an array's values cannot
  // follow the nodes. So pieces are pinned where either differs among a piece and its neighbours.
  void add_value(const Value& value, const std::vector<Piece>& pieces) {
    const NdArray* array = value.array();
    if (array != nullptr && array->size() == topology_.cells()) {
      std::vector<double> at_node(topology_.nodes(), NAN);
      for (const Piece& piece : pieces) {
        for (const Index node : piece.corners()) {
          if (const double other = std::exchange(at_node[node], (*array)[piece.cell]);
              !std::isnan(other) && other != at_node[node])
            pin(node);
        }
      }
      return;
    }
    if (array == nullptr && (value.expression() == nullptr ||
                             value.expression()->find_first_of("<>=?") == std::string::npos))
      return;
    Expression expression(array != nullptr ? "0" : *value.expression(), "", 3, false);
    for (const Piece& piece : pieces) {
      const Vector3d centre = centre_of(piece, topology_.positions);
      const double first = array != nullptr ? (*array)[piece.nodes[0]]
                                            : expression({centre[0], centre[1], centre[2]});
      for (const Index node : piece.corners()) {
        // Also just beyond the corner, for a jump that lies on the piece's side.
        for (const double reach : {0.5, 1.001}) {
          const Vector3d at = centre + reach * (topology_.positions[node] - centre);
          if (first != (array != nullptr ? (*array)[node] : expression({at[0], at[1], at[2]})))
            pin(piece);
        }
      }
    }
  }

  // The energy would fall without end as cells shrink around a point that bears a load.
  void pin_around(const std::set<Index>& nodes) {
    for (Index index = 0; index < topology_.cells() && !nodes.empty(); ++index) {
      const Piece cell = topology_.cell(index);
      if (std::ranges::any_of(cell.corners(), [&](Index node) { return nodes.contains(node); }))
        pin(cell);
    }
  }

  // Cells that a condition's border cuts stay, so that it selects the same on the new mesh.
  void add_conditions() {
    const Problem& problem = body_.problem;
    const auto add = [&](const std::string& text, bool on_nodes) {
      if (text.empty()) return;
      Expression expression(text, "", 3, false);
      const auto holds = [&](const Vector3d& point) {
        const Vector3d at = topology_.rounded(point);
        return expression({at[0], at[1], at[2]}) != 0;
      };
      for (Index index = 0; index < topology_.cells(); ++index) {
        const Piece cell = topology_.cell(index);
        const Vector3d centre = centre_of(cell, topology_.positions);
        for (const Index a : cell.corners()) {
          const Vector3d& from = topology_.positions[a];
          if (!on_nodes && holds(from + 1e-3 * (centre - from)) != holds(centre)) pin(cell);
          if (!on_nodes || !holds(from)) continue;
          for (const Index b : cell.corners()) {
            const Vector3d& to = topology_.positions[b];
            if (!holds(to) && holds(from + 1e-3 * (to - from))) pin(b);
          }
        }
      }
    };
    for (const Material& material : problem.materials) add(material.where, false);
    for (const Fix& fix : problem.fixes) add(fix.on.condition, true);
    for (const Load& load : problem.loads) add(load.on.condition, true);
  }

  void add_values() {
    const Composition& composition = body_.model.composition;
    for (const auto& [slot, value, region] : body_.loads.terms()) {
      if (dimension_of(region->pieces().front().type) < topology_.dimension())
        keep(region->pieces());
      for (const Piece& piece : region->pieces()) {
        if (dimension_of(piece.type) + 1 >= topology_.dimension()) break;
        singular_.insert(piece.corners().begin(), piece.corners().end());
        add_new(
            notes_,
            {"The exact energy of a force on a point or an edge is infinite, so the cells there "
             "stay as they are, and the estimated error means little. Spread it over a face."});
      }
      add_value(value, region->pieces());
    }
    for (int m = 0; m < std::ssize(body_.problem.materials); ++m) {
      for (const Slot& slot : slots_of(body_.problem, Slot::Part::material, m)) {
        const Value value = value_at(body_.problem, slot);
        if (is_uniform(value) || !slot.acts_on(body_.model.law.solid)) continue;
        const std::vector<Piece> cells = cells_where(topology_, [&](Index cell) {
          return composition.is_solid(cell) && composition.phase_of(cell).material == m;
        });
        add_value(value, cells);
        // A cell's mean gives its exact energy only for a simplex's modulus. Nodes would exploit
        // any other.
        for (const Piece& cell : cells) {
          if (value.array() != nullptr || (is_simplex(cell.type) && slot.name != "nu")) continue;
          pin(cell);
          add_new(notes_, {"Nodes stay where nu is graded, and on quadrilaterals and hexahedra "
                           "where any of a material's values is."});
        }
      }
    }
  }

  const MeshBody& body_;
  const Topology& topology_;

  std::vector<Matrix3d>& forbidden_;
  std::set<Index> singular_;
  std::vector<std::string> notes_;
};

}  // namespace

Mobility::Mobility(std::array<const MeshBody*, 2> fields) : first{0} {
  const Topology& topology = *fields[fields[0] != nullptr ? 0 : 1]->topology;
  const int dimension = topology.dimension();
  std::vector<Matrix3d> of_nodes(topology.nodes(), Matrix3d::Zero());
  for (const MeshBody* body : fields) {
    if (body != nullptr) add_new(notes, Features(*body, of_nodes).add_all());
  }
  for (Matrix3d& forbidden : of_nodes) {
    for (int d = dimension; d < 3; ++d) forbidden(d, d) += 1;
    const Eigen::SelfAdjointEigenSolver<Matrix3d> modes(forbidden);
    for (int n = 0; n < 3 && modes.eigenvalues()[n] < coplanar; ++n) {
      // A face along the axes then stays exactly where it is.
      const Vector3d direction = modes.eigenvectors().col(n);
      directions.emplace_back((direction.array().abs() < 1e-12).select(0, direction));
    }
    first.push_back(std::ssize(directions));
  }
}

SparseMap Mobility::map(const Device& device, int dimension) const {
  const Index nodes = std::ssize(first) - 1;
  std::vector<SparseMap::Entry> entries;
  for (Index node = 0; node < nodes; ++node) {
    for (Index n = first[node]; n < first[node + 1]; ++n) {
      for (int d = 0; d < dimension; ++d) {
        if (directions[n][d] != 0) entries.push_back({d * nodes + node, n, directions[n][d]});
      }
    }
  }
  return {device, dimension * nodes, std::ssize(directions), entries};
}

}  // namespace fieldgrad
