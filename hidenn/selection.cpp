#include "hidenn/selection.hpp"

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "io/words.hpp"
#include "kernels/text.hpp"
#include "model/notes.hpp"

namespace fieldgrad {
namespace {

// As conditions see it.
std::string extent_of(const Topology& topology) {
  return topology.unmoved().describe_extent() +
         (&topology.unmoved() == &topology ? ""
                                           : " before its map, which is where conditions select");
}

constexpr std::size_t groups_listed = 40;
constexpr std::size_t most_phases = 65'000;

// Those of a name: exactly, or else in any letter case, or else by number.
std::vector<int> groups_named(const Mesh& mesh, const std::string& name, int dimension) {
  std::vector<int> found;
  for (int way = 0; way < 3 && found.empty(); ++way) {
    for (int n = 0; n < std::ssize(mesh.groups); ++n) {
      const MeshGroup& group = mesh.groups[n];
      const bool matches = way == 0   ? group.name == name
                           : way == 1 ? lower_case(group.name) == lower_case(name)
                                      : std::to_string(group.number) == name;
      if (matches && (dimension < 0 || group.dimension == dimension)) found.push_back(n);
    }
  }
  return found;
}

std::string list_groups(const Mesh& mesh, int dimension) {
  std::vector<std::string> names;
  for (const MeshGroup& group : mesh.groups) {
    if (dimension < 0 || group.dimension == dimension)
      names.push_back(group.name.empty() ? std::to_string(group.number) : '"' + group.name + '"');
  }
  const std::size_t all = names.size();
  names.resize(std::min(all, groups_listed));
  return all == 0
             ? "none"
             : fmt::format("{}{}", fmt::join(names, ", "), all > groups_listed ? " and more" : "");
}

Point to_point(const Vector3d& vector) { return {vector[0], vector[1], vector[2]}; }

// The cells that one material selects.
void fill(const Problem& problem, int index, const Topology& topology,
          std::vector<int>& materials) {
  const Material& material = problem.materials[index];
  const std::string key = fmt::format("material[{}].", index);
  std::vector<std::string> names = material.groups;
  for (const std::int64_t label : material.label) names.push_back(std::to_string(label));
  const std::vector<int> groups =
      groups_of_cells(topology.mesh, names, "label", problem.sources(key + "label"));
  std::optional<Expression> condition;
  if (!material.where.empty())
    condition.emplace(material.where, problem.sources(key + "where"), topology.dimension(), false);
  bool matched = false;
  for (Index cell = 0; cell < topology.cells(); ++cell) {
    if (!names.empty() && !is_in(topology.block_of(cell), groups)) continue;
    if (condition &&
        (*condition)(to_point(centre_of(topology.cell(cell), topology.unmoved().positions))) == 0)
      continue;
    materials[cell] = index;
    matched = true;
  }
  if (matched || !condition) return;
  throw InputError(problem.sources(key + "where"),
                   fmt::format("where = \"{}\" holds at no cell's centre; the mesh spans {}",
                               material.where, extent_of(topology)));
}

void keep_distinct(std::vector<Piece>& pieces) {
  std::ranges::sort(pieces, {}, key_of);
  pieces.erase(std::ranges::unique(pieces, {}, key_of).begin(), pieces.end());
}

class Selector {
 public:
  Selector(const Topology& topology, const MeshSurface& surface, MeshSelected& selected)
      : chosen(topology.nodes()), topology_(topology), surface_(surface), selected_(selected) {}

  // The nodes that pass a test, and the faces and edges of the surface between them.
  void add_nodes(const std::function<bool(Index)>& test) {
    std::vector<bool> own(chosen.size());
    for (Index node = 0; node < topology_.nodes(); ++node) {
      own[node] = surface_.touches[node] && test(node);
      chosen[node] = chosen[node] || own[node];
    }
    const auto is_whole = [&](const Piece& piece) {
      return std::ranges::all_of(piece.corners(), [&](Index node) { return own[node]; });
    };
    for (const Piece& face : surface_.faces) {
      if (is_whole(face)) selected_.faces.push_back(face);
      for (int n = 0; topology_.dimension() == 3 && n < Topology::faces_of(face.type); ++n) {
        if (const Piece edge = Topology::face(face, n); is_whole(edge))
          selected_.edges.push_back(edge);
      }
    }
  }

  void add_groups(const std::vector<int>& groups) {
    std::vector<bool> of_cells;
    for (const ElementBlock& block : topology_.mesh.blocks) {
      if (!is_in(block, groups)) continue;
      if (dimension_of(block.type) == topology_.dimension()) {
        of_cells.resize(chosen.size());
        for (const std::int32_t node : block.corners) of_cells[node] = true;
      } else {
        for (Index n = 0; n < block.size(); ++n) add_element(Topology::element(block, n));
      }
    }
    if (!of_cells.empty()) add_nodes([&](Index node) { return of_cells[node]; });
  }

  std::vector<bool> chosen;
  Index stray = -1;  // A node of a group that no cell has.

 private:
  void add_element(const Piece& piece) {
    bool whole = true;
    for (const Index node : piece.corners()) {
      if (!surface_.used[node] && stray < 0) stray = node;
      chosen[node] = surface_.touches[node];
      whole = whole && surface_.touches[node];
    }
    if (whole && dimension_of(piece.type) + 1 == topology_.dimension()) {
      const auto found = std::ranges::lower_bound(surface_.faces, key_of(piece), {}, key_of);
      selected_.faces.push_back(
          found != surface_.faces.end() && key_of(*found) == key_of(piece) ? *found : piece);
    } else if (whole && piece.type == Element::segment) {
      selected_.edges.push_back(piece);
    }
  }

  const Topology& topology_;
  const MeshSurface& surface_;
  MeshSelected& selected_;
};

}  // namespace

bool is_in(const ElementBlock& block, const std::vector<int>& groups) {
  return std::ranges::find_first_of(block.groups, groups) != block.groups.end();
}

std::vector<int> groups_of_cells(const Mesh& mesh, const std::vector<std::string>& names,
                                 const std::string& key, const std::string& source) {
  std::vector<int> groups;
  for (const std::string& name : names) {
    const std::vector<int> found = groups_named(mesh, name, mesh.dimension());
    if (found.empty())
      throw InputError(source,
                       fmt::format("{} = \"{}\" is no group of the mesh's cells; those are {}", key,
                                   name, list_groups(mesh, mesh.dimension())));
    if (std::ranges::none_of(mesh.blocks,
                             [&](const ElementBlock& block) { return is_in(block, found); }))
      throw InputError(source, fmt::format("the group \"{}\" has no elements; Gmsh loses them if "
                                           "it saves version 2.2 with SaveAll",
                                           name));
    groups.insert(groups.end(), found.begin(), found.end());
  }
  return groups;
}

PhaseMap map_phases(const Problem& problem, const Topology& topology, const Device& host) {
  if (problem.materials.empty())
    throw InputError(problem.sources("material"), "there is no material; add a [[material]]");
  std::vector<int> materials(topology.cells(), -1);
  for (int m = 0; m < std::ssize(problem.materials); ++m) fill(problem, m, topology, materials);

  using Key = std::pair<std::optional<std::int64_t>, int>;
  const bool labelled = std::ranges::any_of(
      problem.materials, [](const Material& m) { return !m.label.empty() || !m.groups.empty(); });
  const auto key_at = [&](Index cell) {
    const std::vector<int>& groups = topology.block_of(cell).groups;
    return Key{groups.empty() || !labelled
                   ? std::nullopt
                   : std::optional<std::int64_t>(topology.mesh.groups[groups[0]].number),
               materials[cell]};
  };
  std::map<Key, Index> found;
  for (Index cell = 0; cell < topology.cells(); ++cell) {
    if (materials[cell] < 0) {
      throw InputError(problem.sources("material"),
                       fmt::format("no material fills {}; the cells' groups are {}",
                                   topology.describe_cell(cell),
                                   list_groups(topology.mesh, topology.dimension())));
    }
    ++found[key_at(cell)];
  }
  if (found.size() > most_phases)
    throw InputError(problem.sources("mesh"),
                     fmt::format("the mesh has more than {} groups of cells, which is the limit",
                                 with_commas(most_phases)));
  PhaseMap map{{}, Array<PhaseIndex>(host, topology.cells()), {}};
  for (auto& [key, count] : found)
    map.phases.push_back({key.first, key.second, std::exchange(count, std::ssize(map.phases))});
  for (Index cell = 0; cell < topology.cells(); ++cell)
    map.of_cell[cell] = static_cast<PhaseIndex>(found[key_at(cell)]);
  return map;
}

MeshSurface::MeshSurface(const Topology& topology, const Composition& composition)
    : touches(topology.nodes()), used(topology.nodes()) {
  for (Index index = 0; index < topology.cells(); ++index) {
    const Piece cell = topology.cell(index);
    for (const Index node : cell.corners()) used[node] = true;
    if (!composition.is_solid(index)) continue;
    for (const Index node : cell.corners()) touches[node] = true;
    for (int f = 0; f < Topology::faces_of(cell.type); ++f) {
      const Index beyond = topology.neighbour(index, f);
      if (beyond < 0 || !composition.is_solid(beyond)) faces.push_back(Topology::face(cell, f));
    }
  }
  std::ranges::sort(faces, {}, key_of);
}

MeshSelected::MeshSelected(const Selection& selection, const std::string& key,
                           const Sources& sources, const Topology& topology,
                           const MeshSurface& surface) {
  const std::string choices = fmt::format(
      "The mesh's groups are {}; there are also xmin to {}max, all, and {{ where = \"...\" }}",
      list_groups(topology.mesh, -1), "xyz"[topology.dimension() - 1]);
  if (!selection) throw InputError(sources(key), "on is missing. " + choices);
  Selector selector(topology, surface, *this);
  for (const std::string& name : selection.sides) {
    const std::string side = lower_case(name);
    const int axis =
        side.size() == 4 && (side.ends_with("min") || side.ends_with("max")) ? side[0] - 'x' : -1;
    if (const std::vector<int> groups = groups_named(topology.mesh, name, -1); !groups.empty()) {
      const auto differs = [&](int group) {
        return topology.mesh.groups[group].name != topology.mesh.groups[groups[0]].name ||
               topology.mesh.groups[group].name.empty();
      };
      if (groups.size() > 1 && std::ranges::any_of(groups, differs))
        throw InputError(
            sources(key),
            fmt::format("on = \"{}\" could mean {} groups; give them names of their own", name,
                        groups.size()));
      selector.add_groups(groups);
      if (selector.stray >= 0)
        throw InputError(sources(key),
                         fmt::format("the group \"{}\" has a node at {} that belongs to no cell; "
                                     "in Gmsh, embed its points and lines in the body",
                                     name, topology.describe(topology.positions[selector.stray])));
    } else if (side == "all") {
      selector.add_nodes([](Index) { return true; });
    } else if (axis >= 0 && axis < topology.dimension()) {
      const Topology& unmoved = topology.unmoved();
      const double level = (side.ends_with("min") ? unmoved.lowest : unmoved.highest)[axis];
      selector.add_nodes([&](Index node) {
        return std::abs(unmoved.positions[node][axis] - level) <=
               1e-9 * (unmoved.highest - unmoved.lowest)[axis];
      });
    } else {
      throw InputError(sources(key), fmt::format("on = \"{}\" is no group. {}", name, choices));
    }
  }
  if (!selection.condition.empty()) {
    Expression holds(selection.condition, sources(key + ".where"), topology.dimension(), false);
    const Topology& unmoved = topology.unmoved();
    selector.add_nodes(
        [&](Index node) { return holds(to_point(unmoved.rounded(unmoved.positions[node]))) != 0; });
  }
  if (selection.mask && selection.mask.shape() != Shape{topology.nodes()})
    throw InputError(sources(key),
                     fmt::format("the mask has shape {}, but needs ({}) for the nodes",
                                 describe_shape(selection.mask.shape()), topology.nodes()));
  if (selection.mask) selector.add_nodes([&](Index node) { return selection.mask[node] != 0; });

  for (Index node = 0; node < topology.nodes(); ++node) {
    if (selector.chosen[node]) nodes.push_back(node);
  }
  keep_distinct(faces);
  keep_distinct(edges);
  if (nodes.empty())
    throw InputError(sources(key),
                     fmt::format("{} matches no node of supported material; the mesh spans {}",
                                 as_stated(selection), extent_of(topology)));
}

}  // namespace fieldgrad
