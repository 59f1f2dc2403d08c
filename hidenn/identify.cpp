#include <numeric>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/hidenn/solve.hpp"
#include "hidenn/cell_finder.hpp"
#include "hidenn/respond.hpp"
#include "inverse/identification.hpp"

namespace fieldgrad {
namespace {

// The total variation of one cell that is one above its neighbours, on a grid, by dimension.
constexpr std::array<double, 4> perimeter{0, 2, 3.4, 4.7};
constexpr double rounding = 0.01;
// A point whose shape function is as near as this to one lies on that node.
constexpr double snap = 1e-7;

class MeshSpecimen final : public Specimen {
 public:
  MeshSpecimen(const Mesh& mesh, const Problem& problem, const Device& device,
               const SolverOptions& options)
      : network(mesh, problem, device, options),
        body_(network.body()),
        topology_(*body_.topology) {}

  const Device& device() const override { return body_.device; }
  int dimension() const override { return topology_.dimension(); }
  int components() const override { return body_.model.law.components(); }
  Shape node_shape() const override { return {topology_.nodes()}; }
  bool touches_material(Index node) const override { return body_.model.surface.touches[node]; }
  std::string describe_extent() const override { return topology_.describe_extent(); }
  std::vector<Index> held_nodes(int component) const override {
    return body_.held.nodes_of(component);
  }
  std::vector<Index> nodes_of(const Slot& slot) const override { return body_.held.nodes_of(slot); }
  const std::vector<std::string>& notes() const override { return body_.model.notes; }
  OptimiserState state() const override { return network.starts(); }
  void restore(const OptimiserState& state) override { network.set_starts(state); }

  Point position(Index node) const override {
    const Vector3d& at = topology_.positions[node];
    return {at[0], at[1], at[2]};
  }

  bool locate(const Point& point, std::vector<NodeShare>& shares) const override {
    if (!finder_)
      finder_.emplace(topology_, topology_.positions,
                      [this](Index cell) { return body_.model.composition.is_solid(cell); });
    const std::optional<CellFinder::Found> found = finder_->find(Vector3d(point.data()));
    shares.clear();
    for (int a = 0; found && a < corners_of(found->cell.type); ++a) {
      if (std::abs(found->point.shape[a]) > snap)
        shares.push_back({found->cell.nodes[a], found->point.shape[a]});
    }
    if (shares.size() == 1) shares[0].share = 1;
    return found.has_value();
  }

  std::vector<Index> nodes_on(const Selection& selection, const std::string& key) const override {
    return MeshSelected(selection, key, body_.problem.sources, topology_, body_.model.surface)
        .nodes;
  }

  Freedom freedom() const override {
    Freedom freedom{Motions(6, 0), position(topology_.cell(0).nodes[0]), body_.model.size};
    for (const MeshModel::FreePart& part : body_.model.free_parts) {
      if (2 * part.cells > body_.model.composition.solid_cells())
        freedom = {part.motions, {part.origin[0], part.origin[1], part.origin[2]}, freedom.length};
    }
    return freedom;
  }

  std::pair<Tensor, Tensor> field_of(const Slot& slot) const override {
    const Composition& composition = body_.model.composition;
    const Value value = value_at(body_.problem, slot);
    const std::string source = body_.problem.sources(slot.key);
    std::optional<Expression> expression;
    if (value.expression() != nullptr)
      expression.emplace(*value.expression(), source, dimension(), false);
    if (value.array() != nullptr) is_on_cells(value, source, topology_, true, false);
    std::vector<double> mask(topology_.cells());
    std::vector<double> start(mask.size(), NAN);
    for (Index cell = 0; cell < topology_.cells(); ++cell) {
      if (!composition.is_solid(cell) ||
          (slot.part == Slot::Part::material && composition.phase_of(cell).material != slot.index))
        continue;
      const Vector3d centre = centre_of(topology_.cell(cell), topology_.positions);
      mask[cell] = 1;
      start[cell] = expression                 ? (*expression)({centre[0], centre[1], centre[2]})
                    : value.array() != nullptr ? (*value.array())[cell]
                                               : *value.number();
    }
    fill_gaps(start);
    return {Tensor::from(device(), mask), Tensor::from(device(), start)};
  }

  // The sum of the jumps across faces, each times its area.
  Roughness roughness(const Tensor& mask) const override {
    const std::vector<double> inside = mask.to_vector();
    std::vector<SparseMap::Entry> jumps;
    std::vector<Piece> faces;
    for (Index index = 0; index < topology_.cells(); ++index) {
      const Piece cell = topology_.cell(index);
      for (int f = 0; f < Topology::faces_of(cell.type) && inside[index] != 0; ++f) {
        const Index beyond = topology_.neighbour(index, f);
        if (beyond > index && inside[beyond] != 0) faces.push_back(Topology::face(cell, f));
        if (beyond > index && inside[beyond] != 0)
          jumps.insert(jumps.end(),
                       {{std::ssize(faces) - 1, index, 1}, {std::ssize(faces) - 1, beyond, -1}});
      }
    }
    std::vector<double> areas;
    for (const Piece& face : faces) {
      const auto corner = [&](int a) {
        return topology_.positions[face.nodes[a % corners_of(face.type)]];
      };
      areas.push_back(dimension() == 1 ? 1
                      : dimension() == 2
                          ? (corner(1) - corner(0)).norm()
                          : (corner(2) - corner(0)).cross(corner(3) - corner(1)).norm());
    }
    const double scale = perimeter.at(dimension()) * sum(mask).item() /
                         (2 * std::reduce(areas.begin(), areas.end(), 1e-300));
    const Var weights = scale * Tensor::from(device(), areas);
    const SparseMap jump(device(), weights.size(), topology_.cells(), jumps);
    for (SparseMap::Entry& entry : jumps) entry.value = 1;
    const SparseMap around =
        SparseMap(device(), weights.size(), topology_.cells(), jumps).transposed();
    const auto length = [jump](const Var& field) {
      return sqrt(square(jump(field)) + rounding * rounding);
    };
    return {[=](const Var& field, double knee) {
              const Var terms = length(field) - rounding;
              return dot(weights, knee > 0 ? knee * log(1 + terms / knee) : terms);
            },
            [=](const Tensor& field, double knee) {
              const Var lengths = length(field);
              return around(weights /
                            (knee > 0 ? lengths * (1 + (lengths - rounding) / knee) : lengths))
                  .value();
            }};
  }

  Outcome solve(const Inputs& inputs, Accuracy accuracy) override {
    const Response response = network.solve(inputs, accuracy);
    return {response.nodal_values(), [response] { return response.imbalance(); }};
  }

  MeshNetwork network;

 private:
  const MeshBody& body_;
  const Topology& topology_;
  mutable std::optional<CellFinder> finder_;
};

Identifier identifier(const Mesh& mesh, const Problem& problem,
                      const std::vector<Unknown>& unknowns,
                      const std::vector<Experiment>& experiments, const Device& device,
                      const IdentifyOptions& options) {
  for (const Unknown& unknown : unknowns) {
    if (unknown.kind == Unknown::Kind::network)
      throw InputError(problem.sources(unknown.key),
                       "a network is for grids; on a mesh use unknown = \"field\"");
  }
  for (const Experiment& experiment : experiments) {
    if (!experiment.measured.side.empty())
      throw InputError(problem.sources("measured.on"),
                       "on is for grids; on a mesh give whole positions, or NaN for nodes that "
                       "were not measured");
  }
  return {problem, unknowns, experiments, options, [&](const Problem& one) {
            return std::make_unique<MeshSpecimen>(mesh, one, device, options.solver);
          }};
}

}  // namespace

MeshIdentified identify(const Mesh& mesh, const Problem& problem,
                        const std::vector<Unknown>& unknowns,
                        const std::vector<Experiment>& experiments, const Device& device,
                        const IdentifyOptions& options) {
  return identifier(mesh, problem, unknowns, experiments, device, options)
      .run<MeshIdentified, MeshSpecimen>(false);
}

MeshIdentified misfit_gradient(const Mesh& mesh, const Problem& problem,
                               const std::vector<Unknown>& unknowns,
                               const std::vector<Experiment>& experiments, const Device& device,
                               const IdentifyOptions& options) {
  return identifier(mesh, problem, unknowns, experiments, device, options)
      .run<MeshIdentified, MeshSpecimen>(true);
}

Outline check_identify(const Mesh& mesh, const Problem& problem,
                       const std::vector<Unknown>& unknowns,
                       const std::vector<Experiment>& experiments, const Device& device,
                       const IdentifyOptions& options) {
  return identifier(mesh, problem, unknowns, experiments, device, options)
      .outline(
          [&](const Problem& first) { return check_solve(mesh, first, device, options.solver); });
}

}  // namespace fieldgrad
