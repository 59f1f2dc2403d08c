#include "fieldgrad/io/vti.hpp"

#include <fmt/ranges.h>

#include <array>
#include <numeric>

#include "io/file.hpp"

namespace fieldgrad {
namespace {

constexpr int zero = -1;

// For each component in the file, the one of ours that it holds, or `zero`.
std::vector<int> sources_of(const VtiField& field) {
  if (field.symmetric_tensor && field.components == 6) return {0, 1, 2, 5, 3, 4};
  if (field.symmetric_tensor) return {0, 1, zero, 2, zero, zero};
  if (field.components == 2) return {0, 1, zero};
  std::vector<int> unchanged(field.components);
  std::iota(unchanged.begin(), unchanged.end(), 0);
  return unchanged;
}

Shape points_of(const Grid& grid, const VtiField& field) {
  return field.on_nodes ? grid.node_shape() : grid.cell_shape();
}

std::uint64_t stored_bytes(const Grid& grid, const VtiField& field) {
  return static_cast<std::uint64_t>(
      bytes_needed(points_of(grid, field), sources_of(field).size() * size_of(field.type)));
}

std::string xml_escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (std::string_view("&<>\"'\t\n\r").find(letter) == std::string_view::npos) {
      // XML cannot hold the other control characters, even escaped.
      result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    } else {
      result += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return result;
}

std::string array_element(const VtiField& field, std::uint64_t offset) {
  const char kind = name_of(field.type)[0];
  const char* const type = kind == 'f' ? "Float" : kind == 'u' ? "UInt" : "Int";
  return fmt::format(
      R"(        <DataArray type="{}{}" Name="{}" NumberOfComponents="{}"{} format="appended")"
      " offset=\"{}\"/>\n",
      type, 8 * size_of(field.type), xml_escaped(field.name), sources_of(field).size(),
      field.symmetric_tensor ? R"( ComponentName0="XX" ComponentName1="YY" ComponentName2="ZZ")"
                               R"( ComponentName3="XY" ComponentName4="YZ" ComponentName5="XZ")"
                             : "",
      offset);
}

std::string header(const Grid& grid, const std::vector<VtiField>& fields) {
  std::array<Index, 6> extent{};
  std::array<double, 3> origin{};
  std::array<double, 3> spacing{};
  spacing.fill(grid.spacing_along(0));
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    extent.at(2 * axis + 1) = grid.cells[axis];
    origin.at(axis) = grid.origin_along(axis);
    spacing.at(axis) = grid.spacing_along(axis);
  }

  std::string on_nodes;
  std::string on_cells;
  std::string active_vector;
  std::uint64_t offset = 0;
  for (const VtiField& field : fields) {
    (field.on_nodes ? on_nodes : on_cells) += array_element(field, offset);
    offset += sizeof offset + stored_bytes(grid, field);
    if (active_vector.empty() && field.on_nodes && sources_of(field).size() == 3) {
      active_vector = fmt::format(R"( Vectors="{}")", xml_escaped(field.name));
    }
  }
  return fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
  <ImageData WholeExtent="{0}" Origin="{1}" Spacing="{2}">
    <Piece Extent="{0}">
      <PointData{3}>
{4}      </PointData>
      <CellData>
{5}      </CellData>
    </Piece>
  </ImageData>
  <AppendedData encoding="raw">
   _)",
                     fmt::join(extent, " "), fmt::join(origin, " "), fmt::join(spacing, " "),
                     active_vector, on_nodes, on_cells);
}

// Through a buffer that stays in the cache.
template <class T>
void write_rearranged(OutputFile& file, std::span<T> values, const VtiField& field) {
  const std::vector<int> sources = sources_of(field);
  const std::size_t chunk = 8192 * field.components;
  std::vector<T> buffer(8192 * sources.size());
  for (std::size_t first = 0; first < values.size(); first += chunk) {
    const std::size_t last = std::min(first + chunk, values.size());
    T* out = buffer.data();
    for (std::size_t point = first; point < last; point += field.components) {
      for (const int source : sources) *out++ = source == zero ? T{} : values[point + source];
    }
    file.write(buffer.data(), (out - buffer.data()) * sizeof(T));
  }
}

}  // namespace

VtiWriter::VtiWriter(const std::filesystem::path& path, const Grid& grid,
                     std::vector<VtiField> fields)
    : grid_(grid), fields_(std::move(fields)) {
  if (grid.dimension() != 2 && grid.dimension() != 3) {
    refuse_file(path, "needs a grid of 2 or 3 axes, not {}", grid.dimension());
  }
  for (const VtiField& field : fields_) {
    const int count = field.components;
    if (field.symmetric_tensor ? count != 3 && count != 6 : count < 1) {
      refuse_file(path, "cannot hold \"{}\" with {} components; it needs {}", field.name, count,
                  field.symmetric_tensor ? "3 or 6" : "at least 1");
    }
  }
  file_ = std::make_unique<OutputFile>(path);
  file_->write(header(grid_, fields_));
}

VtiWriter::VtiWriter(VtiWriter&&) noexcept = default;
VtiWriter& VtiWriter::operator=(VtiWriter&&) noexcept = default;
VtiWriter::~VtiWriter() = default;

void VtiWriter::write(const NdArray& values) {
  if (written_ == fields_.size()) {
    throw InputError(fmt::format("the .vti file's {} fields are already written", written_));
  }
  const VtiField& field = fields_[written_];
  Shape shape = points_of(grid_, field);
  if (field.components > 1 || values.shape().size() > shape.size()) {
    shape.push_back(field.components);
  }
  if (values.shape() != shape || values.type() != field.type) {
    refuse_file(file_->path(), "needs \"{}\" as {} of shape {}, not {} of shape {}", field.name,
                name_of(field.type), describe_shape(shape), name_of(values.type()),
                describe_shape(values.shape()));
  }

  const std::uint64_t bytes = stored_bytes(grid_, field);
  file_->write(&bytes, sizeof bytes);
  if (bytes == values.bytes() && !field.symmetric_tensor) {
    file_->write(values.data(), bytes);
  } else {
    values.visit([&](auto entries) { write_rearranged(*file_, entries, field); });
  }
  ++written_;
}

void VtiWriter::close() {
  if (!file_) return;
  if (written_ < fields_.size()) {
    refuse_file(file_->path(), "cannot be closed before \"{}\" is written", fields_[written_].name);
  }
  const std::unique_ptr<OutputFile> file = std::move(file_);
  file->write("\n  </AppendedData>\n</VTKFile>\n");
  file->close();
}

}  // namespace fieldgrad
