#pragma once

#include <filesystem>

#include "fieldgrad/model/mesh.hpp"

namespace fieldgrad {

/// Refuses to write the file at `path` unless the mesh has cells and finite nodes, and its blocks
/// refer only to nodes and groups that it has.
void expect_sound(const std::filesystem::path& path, const Mesh& mesh);

}  // namespace fieldgrad
