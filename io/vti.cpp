#include "fieldgrad/io/vti.hpp"

#include <fmt/ranges.h>

#include <array>

#include "io/vtk_file.hpp"

namespace fieldgrad {

VtiWriter::VtiWriter(const std::filesystem::path& path, const Grid& grid,
                     const std::vector<VtiField>& fields)
    : file_(std::make_unique<VtkFile>(path)) {
  if (grid.dimension() != 2 && grid.dimension() != 3) {
    refuse_file(path, "needs a grid of 2 or 3 axes, not {}", grid.dimension());
  }
  std::array<Index, 6> extent{};
  std::array<double, 3> origin{};
  std::array<double, 3> spacing{};
  spacing.fill(grid.spacing_along(0));
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    extent.at(2 * axis + 1) = grid.cells[axis];
    origin.at(axis) = grid.origin_along(axis);
    spacing.at(axis) = grid.spacing_along(axis);
  }
  file_->open("ImageData",
              fmt::format(R"(  <ImageData WholeExtent="{0}" Origin="{1}" Spacing="{2}">
    <Piece Extent="{0}">
{3}    </Piece>
  </ImageData>)",
                          fmt::join(extent, " "), fmt::join(origin, " "), fmt::join(spacing, " "),
                          file_->declare(fields, grid.node_shape(), grid.cell_shape())));
}

VtiWriter::VtiWriter(VtiWriter&&) noexcept = default;
VtiWriter& VtiWriter::operator=(VtiWriter&&) noexcept = default;
VtiWriter::~VtiWriter() = default;

void VtiWriter::write(const NdArray& values) { file_->write(values); }

void VtiWriter::close() {
  if (file_) file_->close();
}

}  // namespace fieldgrad
