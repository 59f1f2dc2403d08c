#pragma once

#include "hidenn/selection.hpp"
#include "model/restraint.hpp"
#include "model/supports.hpp"

namespace fieldgrad {

/// The problem as a Composition takes it. A bar is a strip in plane stress that does not contract,
/// and a stand-in takes the place of each expression of the position.
Problem for_composition(Problem problem, int dimension);

/// Of such a problem. Throws InputError.
Composition compose(const Problem& problem, const Topology& topology, bool solid,
                    const Device& host);

/// Throws InputError unless an array has an entry for each cell or, if `nodes`, for each node.
/// Returns whether it is on cells.
bool is_on_cells(const Value& value, const std::string& source, const Topology& topology,
                 bool cells, bool nodes);

/// One field of a problem on a mesh, checked and ready to solve.
struct MeshModel {
  /// A part that its supports leave some rigid motions.
  struct FreePart {
    std::vector<Index> nodes;
    Index cells = 0;
    /// About its first node or support, with levers in units of the mesh's size.
    Vector3d origin;
    Motions motions;
  };

  /// Throws InputError. Cells that `within` has left out are left out here too.
  MeshModel(const Problem& problem, const Topology& topology, bool solid, const Device& host,
            const Composition* within);

  Problem of_materials;
  Composition composition;
  /// With the mesh's own dimension.
  LawKind law;
  MeshSurface surface;
  Supports supports;
  std::vector<FreePart> free_parts;
  double size;
  /// Unknowns that a solver holds in place of those motions. They bear no force.
  std::vector<Index> pins;
  /// Those of the largest free part.
  std::vector<std::string> removed_motions;
  std::vector<std::string> notes;

  std::string describe(const Motion& motion) const;

 private:
  void find_free_parts(const Topology& topology, const std::vector<int>& part_of_node,
                       const std::vector<bool>& cooled, const std::vector<Index>& sizes);
};

}  // namespace fieldgrad
