// Gmsh's numbers for the types of elements.
#pragma once

#include "fieldgrad/model/mesh.hpp"
#include "io/gmsh/scanner.hpp"

namespace fieldgrad::gmsh {

int code_of(Element element);

/// Reads a type's number, and refuses by name those that are not an Element.
Element read_element_type(Scanner& scanner);

}  // namespace fieldgrad::gmsh
