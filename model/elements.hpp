#pragma once

#include "fieldgrad/model/mesh.hpp"

namespace fieldgrad {

/// The cell of that dimension with that many corners, or Element::point if there is none.
inline Element element_with(Index dimension, Index corners) {
  for (const Element type : {Element::segment, Element::triangle, Element::quadrilateral,
                             Element::tetrahedron, Element::hexahedron}) {
    if (dimension_of(type) == dimension && corners_of(type) == corners) return type;
  }
  return Element::point;
}

}  // namespace fieldgrad
