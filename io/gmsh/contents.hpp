// What the sections of a .msh file have given so far, and the readers that add to it.
#pragma once

#include <map>
#include <utility>

#include "io/gmsh/nodes.hpp"

namespace fieldgrad::gmsh {

/// A dimension and a number: a physical group, or a point, curve, surface or volume.
using Key = std::pair<int, int>;

struct Contents {
  /// Without its nodes.
  Mesh mesh;
  Nodes nodes;
  /// Places in Mesh::groups, of each physical group and of the groups that each entity is in.
  std::map<Key, int> places;
  std::map<Key, std::vector<int>> entities;

  /// The place of a physical tag's group, which is added if it is new. The tag's
  /// sign only gives an orientation, and zero stands for no group.
  std::optional<int> group(const Scanner& scanner, int dimension, int tag);

  /// The last block if it has this type and these groups, or else a new one. Sorts `groups`.
  ElementBlock& block_for(Element type, std::vector<int>& groups);
};

void read_nodes_2(Scanner& scanner, Nodes& nodes, bool parametric);
void read_elements_2(Scanner& scanner, Contents& contents);

void read_entities_4(Scanner& scanner, Contents& contents);
void read_nodes_4(Scanner& scanner, Nodes& nodes);
void read_elements_4(Scanner& scanner, Contents& contents);

}  // namespace fieldgrad::gmsh
