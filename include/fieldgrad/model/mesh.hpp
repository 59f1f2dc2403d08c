// An unstructured mesh of linear elements. See docs/meshes.md.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad {

/// Corners are in Gmsh's order, which is also VTK's.
enum class Element { point, segment, triangle, quadrilateral, tetrahedron, hexahedron };

constexpr int dimension_of(Element element) {
  constexpr int dimensions[] = {0, 1, 2, 2, 3, 3};
  return dimensions[static_cast<int>(element)];
}

constexpr int corners_of(Element element) {
  constexpr int corners[] = {1, 2, 3, 4, 4, 8};
  return corners[static_cast<int>(element)];
}

/// A named set of elements of one dimension: a physical group.
struct MeshGroup {
  std::string name{};  ///< May be empty.
  int number = 0;
  int dimension = 0;
};

/// Elements of one type that are in the same groups.
struct ElementBlock {
  Element type = Element::point;
  /// For each element its corners, as rows of Mesh::nodes.
  std::vector<std::int32_t> corners{};
  /// Places in Mesh::groups.
  std::vector<int> groups{};
  /// Of each element in its file, for messages. May be empty.
  std::vector<Index> numbers{};

  Index size() const { return static_cast<Index>(corners.size()) / corners_of(type); }
};

/// Its *cells* are its elements of the highest dimension, in the order of the blocks. Lower ones
/// only give their groups to nodes and faces.
struct Mesh {
  /// float64 of shape (nodes, dimension). Nodes that no cell has are allowed.
  NdArray nodes{};
  std::vector<ElementBlock> blocks{};
  std::vector<MeshGroup> groups{};
  /// Of each node in its file. May be empty.
  std::vector<Index> node_numbers{};
  /// For messages. May be empty.
  std::string file{};
  /// Cells may touch without sharing a face. Otherwise that is refused.
  bool cracks = false;

  explicit operator bool() const { return static_cast<bool>(nodes); }
  int dimension() const { return static_cast<int>(nodes.shape()[1]); }
  Index node_count() const { return nodes.shape()[0]; }

  Index cell_count() const {
    Index count = 0;
    for (const ElementBlock& block : blocks)
      count += dimension_of(block.type) == dimension() ? block.size() : 0;
    return count;
  }
};

}  // namespace fieldgrad
