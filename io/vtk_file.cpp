#include "io/vtk_file.hpp"

#include <array>
#include <bit>
#include <numeric>

namespace fieldgrad {
namespace {

constexpr int zero = -1;

// For each component in the file, the one of ours that it holds, or `zero`.
std::vector<int> sources_of(const VtiField& field) {
  if (field.symmetric_tensor && field.components == 6) return {0, 1, 2, 5, 3, 4};
  if (field.symmetric_tensor && field.components == 3) return {0, 1, zero, 2, zero, zero};
  if (field.symmetric_tensor) return {0, zero, zero, zero, zero, zero};
  if (field.vector && field.components == 1) return {0, zero, zero};
  if (field.components == 2) return {0, 1, zero};
  std::vector<int> unchanged(field.components);
  std::iota(unchanged.begin(), unchanged.end(), 0);
  return unchanged;
}

std::uint64_t stored_bytes(const VtiField& field, const Shape& points) {
  return static_cast<std::uint64_t>(
      bytes_needed(points, sources_of(field).size() * size_of(field.type)));
}

// The bytes of the UTF-8 character of several that `text` starts with; zero unless XML allows it.
std::size_t wide_character(std::string_view text) {
  const auto length = static_cast<std::size_t>(std::countl_one<std::uint8_t>(text[0]));
  if (length < 2 || length > std::min<std::size_t>(4, text.size())) return 0;
  int code = text[0] & 0x7F >> length;
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  const bool allowed = code >= std::array{0x80, 0x800, 0x10000}.at(length - 2) &&
                       code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) && code / 2 != 0x7FFF;
  return allowed ? length : 0;
}

std::string xml_escaped(std::string_view text) {
  std::string result;
  for (std::size_t n = 0; n < text.size(); ++n) {
    const auto letter = static_cast<unsigned char>(text[n]);
    if (letter >= 0x80) {
      const std::size_t length = wide_character(text.substr(n));
      result += length > 0 ? text.substr(n, length) : "\uFFFD";
      n += length > 0 ? length - 1 : 0;
    } else if (std::string_view("&<>\"'\t\n\r").find(text[n]) != std::string_view::npos) {
      result += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      // XML cannot hold the other control characters, even escaped.
      result += letter < ' ' ? ' ' : text[n];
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

std::string VtkFile::declare(const VtiField& field, const Shape& points) {
  const int count = field.components;
  if (field.symmetric_tensor ? count != 1 && count != 3 && count != 6 : count < 1) {
    refuse_file(path_, "cannot hold \"{}\" with {} components; it needs {}", field.name, count,
                field.symmetric_tensor ? "1, 3 or 6" : "at least 1");
  }
  arrays_.push_back({field, points});
  std::string element = array_element(field, offset_);
  offset_ += sizeof offset_ + stored_bytes(field, points);
  return element;
}

std::string VtkFile::declare(const std::vector<VtiField>& fields, const Shape& nodes,
                             const Shape& cells) {
  std::string on_nodes;
  std::string on_cells;
  std::string active_vector;
  for (const VtiField& field : fields) {
    (field.on_nodes ? on_nodes : on_cells) += declare(field, field.on_nodes ? nodes : cells);
    if (active_vector.empty() && field.on_nodes && sources_of(field).size() == 3) {
      active_vector = fmt::format(R"( Vectors="{}")", xml_escaped(field.name));
    }
  }
  return fmt::format(R"(      <PointData{}>
{}      </PointData>
      <CellData>
{}      </CellData>
)",
                     active_vector, on_nodes, on_cells);
}

void VtkFile::open(std::string_view type, std::string_view dataset) {
  file_ = std::make_unique<OutputFile>(path_);
  file_->write(fmt::format(R"(<?xml version="1.0"?>
<VTKFile type="{}" version="1.0" byte_order="LittleEndian" header_type="UInt64">
{}
  <AppendedData encoding="raw">
   _)",
                           type, dataset));
}

void VtkFile::write(const NdArray& values) {
  if (written_ == arrays_.size()) refuse_file(path_, "already has all its declared fields");
  const VtiField& field = arrays_[written_].field;
  Shape shape = arrays_[written_].points;
  const std::uint64_t bytes = stored_bytes(field, shape);
  if (field.components > 1 || values.shape().size() > shape.size()) {
    shape.push_back(field.components);
  }
  if (values.shape() != shape || values.type() != field.type) {
    refuse_file(path_, "needs \"{}\" as {} of shape {}, not {} of shape {}", field.name,
                name_of(field.type), describe_shape(shape), name_of(values.type()),
                describe_shape(values.shape()));
  }

  file_->write(&bytes, sizeof bytes);
  if (bytes == values.bytes() && !field.symmetric_tensor) {
    file_->write(values.data(), bytes);
  } else {
    values.visit([&](auto entries) { write_rearranged(*file_, entries, field); });
  }
  ++written_;
}

void VtkFile::close() {
  if (!file_) return;
  if (written_ < arrays_.size()) {
    refuse_file(path_, "cannot be closed before \"{}\" is written", arrays_[written_].field.name);
  }
  const std::unique_ptr<OutputFile> file = std::move(file_);
  file->write("\n  </AppendedData>\n</VTKFile>\n");
  file->close();
}

}  // namespace fieldgrad
