#include "fieldgrad/io/vtu.hpp"

#include "io/sound_mesh.hpp"
#include "io/vtk_file.hpp"

namespace fieldgrad {
namespace {

struct CellArrays {
  NdArray connectivity;
  NdArray offsets;  // Where each cell's corners end.
  NdArray types;
};

CellArrays cell_arrays(const Mesh& mesh) {
  constexpr std::uint8_t vtk_types[] = {1, 3, 5, 9, 10, 12};
  Index corner_count = 0;
  for (const ElementBlock& block : mesh.blocks) {
    if (dimension_of(block.type) == mesh.dimension()) corner_count += std::ssize(block.corners);
  }
  CellArrays arrays{{{corner_count}, Type::int32},
                    {{mesh.cell_count()}, Type::int64},
                    {{mesh.cell_count()}, Type::uint8}};
  std::int32_t* const corners = arrays.connectivity.values<std::int32_t>().data();
  Index* offset = arrays.offsets.values<Index>().data();
  std::uint8_t* type = arrays.types.values<std::uint8_t>().data();
  Index end = 0;
  for (const ElementBlock& block : mesh.blocks) {
    if (dimension_of(block.type) != mesh.dimension()) continue;
    std::ranges::copy(block.corners, corners + end);
    type = std::fill_n(type, block.size(), vtk_types[static_cast<int>(block.type)]);
    offset = std::generate_n(offset, block.size(), [&] { return end += corners_of(block.type); });
  }
  return arrays;
}

}  // namespace

VtuWriter::VtuWriter(const std::filesystem::path& path, const Mesh& mesh,
                     const std::vector<VtiField>& fields)
    : file_(std::make_unique<VtkFile>(path)) {
  expect_sound(path, mesh);
  const CellArrays cells = cell_arrays(mesh);
  const std::string points = file_->declare(
      {.name = "Points", .components = mesh.dimension(), .vector = true}, {mesh.node_count()});
  std::string topology;
  for (const auto& [name, array] :
       {std::pair("connectivity", cells.connectivity), std::pair("offsets", cells.offsets),
        std::pair("types", cells.types)}) {
    topology += file_->declare({.name = name, .type = array.type()}, array.shape());
  }
  file_->open("UnstructuredGrid",
              fmt::format(R"(  <UnstructuredGrid>
    <Piece NumberOfPoints="{}" NumberOfCells="{}">
      <Points>
{}      </Points>
      <Cells>
{}      </Cells>
{}    </Piece>
  </UnstructuredGrid>)",
                          mesh.node_count(), mesh.cell_count(), points, topology,
                          file_->declare(fields, {mesh.node_count()}, {mesh.cell_count()})));
  for (const NdArray& array : {mesh.nodes, cells.connectivity, cells.offsets, cells.types}) {
    file_->write(array);
  }
}

VtuWriter::VtuWriter(VtuWriter&&) noexcept = default;
VtuWriter& VtuWriter::operator=(VtuWriter&&) noexcept = default;
VtuWriter::~VtuWriter() = default;

void VtuWriter::write(const NdArray& values) { file_->write(values); }

void VtuWriter::close() {
  if (file_) file_->close();
}

}  // namespace fieldgrad
