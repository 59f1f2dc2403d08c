// The pieces of a mesh that a picture shows.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "fieldgrad/model/mesh.hpp"

namespace fieldgrad::picture {

/// A segment, triangle or quadrilateral.
struct Facet {
  /// Rows of the mesh's nodes.
  std::array<std::int32_t, 4> corners{};
  int size = 0;
  Index cell = 0;
};

/// Values on a mesh's nodes or cells, or none.
struct MeshField {
  std::span<const double> values;
  bool on_nodes = false;

  double at(std::int32_t node, Index cell) const {
    return values.empty() ? 0 : values[on_nodes ? node : cell];
  }
};

/// The cells whose values are all finite. In 3D, the faces that no two of those cells share.
std::vector<Facet> facets_of(const Mesh& mesh, const MeshField& field);

}  // namespace fieldgrad::picture
