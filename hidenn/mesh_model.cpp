#include "hidenn/mesh_model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <Eigen/QR>

#include "kernels/text.hpp"
#include "model/disjoint_sets.hpp"
#include "model/loads.hpp"
#include "model/notes.hpp"
#include "model/tensors.hpp"

namespace fieldgrad {
namespace {

Range resolve(const MaterialProperty& property, const Problem& problem, const Topology& topology,
              bool solid, const Device& host, const std::vector<Phase>& phases,
              MaterialArrays& arrays) {
  const auto source = [&](int m) {
    return problem.sources(fmt::format("material[{}].{}", m, property.name));
  };
  const auto given = [&](int m) -> const Value* {
    return has_scalars(problem.materials[m], problem, solid)
               ? &(problem.materials[m].*property.given)
               : nullptr;
  };
  Range range;
  const auto checked = [&](double value, int m, Index cell) {
    range.add(value, value);
    if (value > property.above && value < property.below) return value;
    throw InputError(source(m), fmt::format("{} = {}{} {}", property.name, value,
                                            cell < 0 ? "" : " in " + topology.describe_cell(cell),
                                            property.requirement));
  };
  bool varies = false;
  for (Index p = 0; p < std::ssize(phases); ++p) {
    const int m = phases[p].material;
    if (given(m) == nullptr) continue;
    if (!*given(m))
      throw InputError(source(m), fmt::format("{} is missing; give it a value", property.name));
    if (given(m)->number() != nullptr)
      arrays.rows[p].values.*property.value = checked(*given(m)->number(), m, -1);
    if (given(m)->array() != nullptr)
      varies = is_on_cells(*given(m), source(m), topology, true, false);
  }
  if (!varies) return range;
  const Array<double>& values = arrays.*property.per_cell =
                                    Array<double>::zeros(host, topology.cells());
  for (Index cell = 0; cell < topology.cells(); ++cell) {
    const int m = phases[arrays.phase[cell]].material;
    if (const Value* value = given(m))
      values[cell] =
          value->array() != nullptr ? checked((*value->array())[cell], m, cell) : *value->number();
  }
  return range;
}

std::vector<Prescribed> values_of(const Problem& problem, const Topology& topology,
                                  const MeshSurface& surface, int fix, const Value& value,
                                  const std::string& key) {
  const MeshSelected selected(problem.fixes[fix].on, fmt::format("fix[{}].on", fix),
                              problem.sources, topology, surface);
  std::optional<Expression> expression;
  if (value.expression() != nullptr)
    expression.emplace(*value.expression(), problem.sources(key), topology.dimension(), false);
  if (value.array() != nullptr) is_on_cells(value, problem.sources(key), topology, false, true);
  std::vector<Prescribed> entries;
  for (const Index node : selected.nodes) {
    const Vector3d& at = topology.positions[node];
    entries.push_back({node,
                       expression                 ? (*expression)({at[0], at[1], at[2]})
                       : value.array() != nullptr ? (*value.array())[node]
                                                  : *value.number(),
                       fix});
    if (std::isfinite(entries.back().value)) continue;
    throw InputError(problem.sources(key),
                     fmt::format("{} is {} at {}, but must be a finite number", key,
                                 entries.back().value, topology.describe(at)));
  }
  return entries;
}

}  // namespace

bool is_on_cells(const Value& value, const std::string& source, const Topology& topology,
                 bool cells, bool nodes) {
  const Shape& shape = value.array()->shape();
  if (cells && shape == Shape{topology.cells()}) return true;
  if (nodes && shape == Shape{topology.nodes()}) return false;
  throw InputError(
      source, fmt::format("{} has shape {}, but needs {}{}{}, in the mesh's order", value.name(),
                          describe_shape(shape),
                          cells ? fmt::format("({}) for the cells", topology.cells()) : "",
                          cells && nodes ? ", or " : "",
                          nodes ? fmt::format("({}) for the nodes", topology.nodes()) : ""));
}

Problem for_composition(Problem problem, int dimension) {
  if (problem.plane && dimension != 2 && problem.physics != Physics::heat)
    throw InputError(
        problem.sources("plane"),
        fmt::format("plane is for 2D meshes, and this one is {}D; leave it out", dimension));
  if (!problem.plane && dimension == 2 && problem.physics != Physics::heat)
    throw InputError(problem.sources("plane"),
                     "a 2D mesh needs plane = \"stress\" or \"strain\"; if the part is 3D, put its "
                     "volume in a physical group too");
  if (dimension == 1) problem.plane = Plane::stress;
  for (int m = 0; m < std::ssize(problem.materials); ++m) {
    Material& material = problem.materials[m];
    if (material.orientation.euler_by_label && material.label.empty() && material.groups.empty())
      throw InputError(problem.sources(fmt::format("material[{}].orientation", m)),
                       "angles by label need a label: the groups that they are for");
    if (dimension == 1 &&
        (is_anisotropic(material, problem, true) || is_anisotropic(material, problem, false)))
      throw InputError(problem.sources(fmt::format("material[{}]", m)),
                       "a material in 1D has no tensors; give it numbers");
    if (dimension == 1 && !material.is_void) material.nu = 0;
    for (const Slot& slot : slots_of(problem, Slot::Part::material, m)) {
      const Value value = value_at(problem, slot);
      if (value.expression() == nullptr || slot.is_number) continue;
      Expression expression(*value.expression(), problem.sources(slot.key), dimension, false);
      set_value(problem, slot, expression.is_constant() ? expression({}) : 0.25);
    }
  }
  return problem;
}

Composition compose(const Problem& problem, const Topology& topology, bool solid,
                    const Device& host) {
  return {problem,
          std::max(topology.dimension(), 2),
          solid,
          host,
          [&] { return map_phases(problem, topology, host); },
          [&](const MaterialProperty& property, const std::vector<Phase>& phases,
              MaterialArrays& arrays) {
            return resolve(property, problem, topology, solid, host, phases, arrays);
          }};
}

MeshModel::MeshModel(const Problem& problem, const Topology& topology, bool solid,
                     const Device& host, const Composition* within)
    : of_materials(for_composition(problem, topology.dimension())),
      composition(compose(of_materials, topology, solid, host)),
      law{topology.dimension(), solid, composition.storage().law.isotropic},
      surface(topology, composition),
      size((topology.highest - topology.lowest).norm()),
      notes(composition.notes()) {
  check_load_keys(problem, topology.dimension(), true);
  supports = resolve_supports(
      problem, topology.dimension(), solid,
      std::bind_front(values_of, std::cref(problem), std::cref(topology), std::cref(surface)),
      [&](Index node) { return topology.describe(topology.positions[node]); });

  DisjointSets sets(topology.nodes());
  for (Index index = 0; index < topology.cells(); ++index) {
    const Piece cell = topology.cell(index);
    for (const std::int32_t node : cell.corners()) {
      if (composition.is_solid(index)) sets.join(cell.nodes[0], node);
    }
  }
  int parts = 0;
  const std::vector<int> part_of_node = std::move(sets).numbered(parts);
  const auto part_of = [&](Index cell) { return part_of_node[topology.cell(cell).nodes[0]]; };
  std::vector<bool> cooled(parts);
  for (std::size_t n = 0; n < problem.loads.size() && !solid; ++n) {
    if (!problem.loads[n].convection) continue;
    for (const Index node : MeshSelected(problem.loads[n].on, fmt::format("load[{}].on", n),
                                         problem.sources, topology, surface)
                                .nodes)
      cooled[part_of_node[node]] = true;
  }
  std::vector<bool> kept = cooled;
  for (const std::vector<Prescribed>& entries : supports) {
    for (const Prescribed& entry : entries) kept[part_of_node[entry.node]] = true;
  }
  std::vector<Index> sizes(parts);
  for (Index cell = 0; cell < topology.cells(); ++cell)
    sizes[part_of(cell)] += composition.is_solid(cell) ? 1 : 0;
  if (std::ranges::count(kept, true) == 0)
    kept[std::ranges::max_element(sizes) - sizes.begin()] = true;
  for (Index cell = 0; cell < topology.cells(); ++cell) {
    if (composition.is_solid(cell) &&
        (!kept[part_of(cell)] || (within != nullptr && !within->is_solid(cell))))
      composition.leave_out(cell, cell + 1);
  }
  if (composition.solid_cells() == 0)
    throw InputError(problem.sources("fix"),
                     "no part of the body has both a support and a temperature; fix both on it");
  if (composition.cells_left_out() > 0) {
    surface = {topology, composition};
    for (std::vector<Prescribed>& entries : supports)
      std::erase_if(entries, [&](const Prescribed& entry) { return !surface.touches[entry.node]; });
    notes.push_back(left_out_note(composition.cells_left_out(), solid, within != nullptr));
  }
  if (const std::optional note =
          apart_note(supports, solid, parts, [&](Index node) { return part_of_node[node]; });
      note && std::ranges::count(cooled, true) == 0)
    notes.push_back(*note);
  find_free_parts(topology, part_of_node, cooled, sizes);
}

std::string MeshModel::describe(const Motion& motion) const {
  return describe_motion(motion, law.solid ? std::max(law.dimension, 2) : 1);
}

void MeshModel::find_free_parts(const Topology& topology, const std::vector<int>& part_of_node,
                                const std::vector<bool>& cooled, const std::vector<Index>& sizes) {
  const int components = law.components();
  std::map<int, std::pair<FreePart, Restraint>> parts;
  const auto part_at = [&](Index node) -> auto& {
    return parts
        .try_emplace(part_of_node[node],
                     FreePart{{}, sizes[part_of_node[node]], topology.positions[node], {}},
                     Restraint{})
        .first->second;
  };
  for (int c = 0; c < components; ++c) {
    for (const Prescribed& entry : supports[c]) {
      auto& [part, restraint] = part_at(entry.node);
      restraint.forbid(probe((topology.positions[entry.node] - part.origin) / size, c));
    }
  }
  for (Index node = 0; node < topology.nodes(); ++node) {
    if (surface.touches[node] && !cooled[part_of_node[node]])
      part_at(node).first.nodes.push_back(node);
  }
  for (auto& [index, both] : parts) {
    FreePart& part = both.first;
    part.motions = both.second.free_motions(components);
    if (part.nodes.empty() || part.motions.cols() == 0) continue;
    // The unknowns that the motions move most, and most independently, make the best pins.
    const auto count = std::ssize(part.nodes);
    Eigen::MatrixXd moved(part.motions.cols(), components * count);
    for (Index n = 0; n < moved.cols(); ++n)
      moved.col(n) = part.motions.transpose() *
                     probe((topology.positions[part.nodes[n % count]] - part.origin) / size,
                           static_cast<int>(n / count));
    const Eigen::VectorXi order = moved.colPivHouseholderQr().colsPermutation().indices();
    for (Index m = 0; m < moved.rows(); ++m)
      pins.push_back(order[m] / count * topology.nodes() + part.nodes[order[m] % count]);
    free_parts.push_back(std::move(part));
  }
  if (free_parts.empty()) return;
  const Motions& motions = std::ranges::max_element(free_parts, {}, &FreePart::cells)->motions;
  for (Index m = 0; m < motions.cols(); ++m) removed_motions.push_back(describe(motions.col(m)));
  notes.push_back(free_motions_note(removed_motions, free_parts.size()));
}

}  // namespace fieldgrad
