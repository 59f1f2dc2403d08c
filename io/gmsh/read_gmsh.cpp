#include "fieldgrad/io/gmsh.hpp"
#include "io/gmsh/contents.hpp"

namespace fieldgrad {
namespace gmsh {
namespace {

[[noreturn]] void refuse_version(const Scanner& scanner, double version) {
  refuse_file(scanner.path(),
              "is MSH {:.1f}, but only 2.2 and 4.1 are read; convert it with "
              "`gmsh old.msh -save -format msh41 -o new.msh`",
              version);
}

// Returns whether the version is 4.1 rather than 2.2.
bool read_format(Scanner& scanner) {
  for (;; scanner.skip_section()) {
    const std::optional<std::string_view> section = scanner.open_section();
    if (section == "MeshFormat") break;
    if (section == "NOD" || section == "NOE") refuse_version(scanner, 1);
    if (section) continue;
    refuse_file(scanner.path(), "is empty or has no $MeshFormat; save it from Gmsh as .msh");
  }
  const auto version = scanner.text<double>("a version");
  if (version != 2.2 && version != 4.1) refuse_version(scanner, version);
  const int binary = scanner.text<int>("a file type");
  const int size_bytes = scanner.text<int>("a data size");
  if (binary != 0 && binary != 1)
    scanner.refuse("the file type is {}; it must be 0 for text or 1 for binary", binary);
  if (binary == 1) {
    // In 2.2 it is the size of a double.
    if (size_bytes != 8 && (size_bytes != 4 || version == 2.2)) {
      scanner.refuse("a data size of {} is not supported; save the mesh as text", size_bytes);
    }
    if (version == 4.1) scanner.set_size_bytes(size_bytes);
    scanner.rest_of_line();
    scanner.expect_binary();
  }
  scanner.close_section();
  return version == 4.1;
}

void read_names(Scanner& scanner, Contents& contents) {
  for (Index n = scanner.plausible(scanner.text<Index>("a count of names"), 3, "name"); n > 0;
       --n) {
    const int dimension = scanner.text<int>("a group's dimension");
    const int tag = scanner.text<int>("a physical tag");
    const std::optional<int> group = contents.group(scanner, dimension, tag);
    const std::string_view name = trimmed(scanner.rest_of_line());
    if (name.size() < 2 || !name.starts_with('"') || !name.ends_with('"')) {
      scanner.refuse("the name of physical group {} must be in double quotes", tag);
    }
    if (group) contents.mesh.groups[*group].name = name.substr(1, name.size() - 2);
  }
}

void read_sections(Scanner& scanner, Contents& contents) {
  const bool version_4 = read_format(scanner);
  while (const std::optional<std::string_view> section = scanner.open_section()) {
    const auto expect_first = [&](bool first) {
      if (!first)
        scanner.refuse("a second ${} is not supported; open the file in Gmsh and save it again",
                       *section);
    };
    if (section == "PhysicalNames") {
      read_names(scanner, contents);
    } else if (section == "Entities" && version_4) {
      read_entities_4(scanner, contents);
    } else if (section == "PartitionedEntities") {
      scanner.refuse(
          "a partitioned mesh is not supported; save it without -part, or after "
          "gmsh.model.mesh.unpartition()");
    } else if (section == "Nodes" || section == "ParametricNodes") {
      expect_first(contents.nodes.size() == 0);
      version_4 ? read_nodes_4(scanner, contents.nodes)
                : read_nodes_2(scanner, contents.nodes, section != "Nodes");
      contents.nodes.index(scanner);
    } else if (section == "Elements") {
      expect_first(contents.mesh.blocks.empty());
      (version_4 ? read_elements_4 : read_elements_2)(scanner, contents);
    } else {
      scanner.skip_section();
      continue;
    }
    scanner.close_section();
  }
}

}  // namespace
}  // namespace gmsh

Mesh read_gmsh(const std::filesystem::path& path) {
  gmsh::Scanner scanner(path);
  gmsh::Contents contents;
  gmsh::read_sections(scanner, contents);
  Mesh& mesh = contents.mesh;
  mesh.file = path.string();
  int dimension = 0;
  for (const ElementBlock& block : mesh.blocks)
    dimension = std::max(dimension, dimension_of(block.type));
  if (dimension == 0) {
    refuse_file(path,
                "has no elements{}; unless it is truncated, mesh the body before saving, and put "
                "it in a physical group if there are any",
                mesh.blocks.empty() ? "" : " but points");
  }
  contents.nodes.move_into(mesh, dimension);
  return std::move(mesh);
}

}  // namespace fieldgrad
