// Which of a mesh's cells a material fills, and which nodes and faces a selection takes.
#pragma once

#include "hidenn/topology.hpp"
#include "model/composition.hpp"

namespace fieldgrad {

/// Places in Mesh::groups. Throws InputError, at `source`, for a name of `key` that is no group of
/// cells.
std::vector<int> groups_of_cells(const Mesh& mesh, const std::vector<std::string>& names,
                                 const std::string& key, const std::string& source);
bool is_in(const ElementBlock& block, const std::vector<int>& groups);

/// Labels are the numbers of the cells' groups. Throws InputError unless every cell has a material.
PhaseMap map_phases(const Problem& problem, const Topology& topology, const Device& host);

/// The faces that part material from void or from the outside, and the nodes that touch material.
struct MeshSurface {
  MeshSurface(const Topology& topology, const Composition& composition);

  std::vector<Piece> faces;  ///< Sorted by key_of.
  std::vector<bool> touches;
  std::vector<bool> used;  ///< By any cell.
};

struct MeshSelected {
  /// Throws InputError if it matches nothing. `key` is as for Sources.
  MeshSelected(const Selection& selection, const std::string& key, const Sources& sources,
               const Topology& topology, const MeshSurface& surface);

  std::vector<Index> nodes;  ///< In rising order.
  /// A group's own, which may lie within the body, or else those of the surface between the nodes.
  std::vector<Piece> faces;
  /// In 3D, the same for edges.
  std::vector<Piece> edges;
};

}  // namespace fieldgrad
