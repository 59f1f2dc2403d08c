// Gmsh's mesh files (.msh).
#pragma once

#include <filesystem>

#include "fieldgrad/model/mesh.hpp"

namespace fieldgrad {

/// Reads MSH 2.2 and 4.1, text or binary. Nodes and elements keep the file's order and numbers. The
/// mesh has the dimension of its highest elements, so a plane one must have constant z, and a line
/// constant y and z. The elements' shape and orientation are not checked. Throws InputError.
Mesh read_gmsh(const std::filesystem::path& path);

/// Writes MSH 4.1 as text, with coordinates that read back bit for bit. Nodes and elements without
/// numbers get unused ones. Throws ResourceError if the file cannot be written.
void write_gmsh(const std::filesystem::path& path, const Mesh& mesh);

}  // namespace fieldgrad
