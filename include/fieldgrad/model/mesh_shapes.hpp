// Meshes of simple bodies. Their cells are positively oriented and form the group "body"; their
// sides are groups of faces. A grid cell is one segment, quadrilateral or hexahedron, two triangles
// or six tetrahedra. All throw InputError, or ResourceError if the mesh is too large.
#pragma once

#include <vector>

#include "fieldgrad/model/mesh.hpp"

namespace fieldgrad {

/// In 1, 2 or 3 dimensions, with the sides "xmin", "xmax" and so on. An empty `origin` is zero.
Mesh box_mesh(const std::vector<Index>& cells, const std::vector<double>& size, Element element,
              const std::vector<double>& origin = {});

/// That box in 2 or 3 dimensions without its quadrant of high x and low y, whose two cut sides are
/// "notch". The counts of cells along x and y must be even.
Mesh l_shape_mesh(const std::vector<Index>& cells, const std::vector<double>& size, Element element,
                  const std::vector<double>& origin = {});

/// The quarter of a ring in x, y >= 0. `cells` is (radial, around[, along z]) and `size` is (inner
/// radius, outer radius[, height]). Its sides are "inner", "outer", "xmin", "ymin"[, "zmin",
/// "zmax"]; x is exactly zero on "xmin", and y on "ymin".
Mesh ring_mesh(const std::vector<Index>& cells, const std::vector<double>& size, Element element);

}  // namespace fieldgrad
