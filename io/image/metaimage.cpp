#include <zlib.h>

#include <array>
#include <cmath>

#include "io/image/formats.hpp"
#include "io/image/metaimage_header.hpp"
#include "io/words.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

Type element_type(const MetaImageHeader& header) {
  // MET_LONG has four bytes on every platform.
  constexpr std::array<std::pair<std::string_view, Type>, 12> types{{
      {"met_uchar", Type::uint8},
      {"met_char", Type::int8},
      {"met_ushort", Type::uint16},
      {"met_short", Type::int16},
      {"met_uint", Type::uint32},
      {"met_int", Type::int32},
      {"met_ulong", Type::uint32},
      {"met_long", Type::int32},
      {"met_ulong_long", Type::uint64},
      {"met_long_long", Type::int64},
      {"met_float", Type::float32},
      {"met_double", Type::float64},
  }};
  for (const auto& [name, type] : types) {
    if (name == lower_case(header.text("ElementType"))) return type;
  }
  header.refuse("ElementType", "but it must be a scalar type, such as MET_UCHAR or MET_FLOAT");
}

template <class Number>
std::vector<Number> positive_numbers(const MetaImageHeader& header, std::string_view key,
                                     Index count) {
  std::vector<Number> numbers = header.numbers<Number>(key, count);
  if (std::ranges::min(numbers) <= 0) header.refuse(key, "but each must be positive");
  return numbers;
}

void expect_plain_grid(const MetaImageHeader& header, Index dimension) {
  if (header.has("ElementNumberOfChannels") && header.text("ElementNumberOfChannels") != "1") {
    header.refuse("ElementNumberOfChannels", "but only one is read; convert to grey or to labels");
  }
  if (header.has("BinaryData") && !header.flag("BinaryData")) {
    header.refuse("BinaryData", "but voxels written as text are not read; save them as binary");
  }
  if (!header.has("TransformMatrix")) return;
  const std::vector matrix = header.numbers<double>("TransformMatrix", dimension * dimension);
  for (Index n = 0; n < std::ssize(matrix); ++n) {
    if (std::abs(matrix[n] - (n % (dimension + 1) == 0 ? 1 : 0)) <= 1e-6) continue;
    header.refuse("TransformMatrix",
                  "which turns or mirrors the image; resample it, or delete this line to work in "
                  "the image's own axes");
  }
}

NdArray read_deflated(const InputFile& file, Index offset, const Shape& shape, Type type) {
  file.expect_size(bytes_needed(shape, size_of(type)) / most_unpacked);
  NdArray values = allocate_for(file.path(), shape, type);
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 32) != Z_OK) throw std::bad_alloc();  // zlib or gzip.
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, inflateEnd);
  stream.next_out = static_cast<Bytef*>(values.data());

  std::string chunk;
  int status = Z_OK;
  while (status == Z_OK) {
    if (stream.avail_in == 0) {
      chunk = file.read_up_to(offset + static_cast<Index>(stream.total_in), 1 << 20);
      stream.next_in = reinterpret_cast<Bytef*>(chunk.data());
      stream.avail_in = chunk.size();
    }
    stream.avail_out = std::min<std::size_t>(values.bytes() - stream.total_out, 1 << 30);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  if (status == Z_STREAM_END && stream.total_out == values.bytes()) return values;
  if (status == Z_STREAM_END || (status == Z_BUF_ERROR && stream.avail_in > 0)) {
    refuse_file(file.path(), "unpacks to {}{}, but DimSize and ElementType need {}; check them",
                status == Z_STREAM_END ? "" : "more than ", counted(stream.total_out, "byte"),
                with_commas(values.bytes()));
  }
  refuse_file(file.path(), "cannot be unpacked: {}; copy or save it again",
              stream.msg != nullptr ? stream.msg : "it is truncated");
}

// `start` is where the header ends in the data file, or zero if that is another file.
NdArray read_voxels(const MetaImageHeader& header, const InputFile& data, Index start,
                    const Shape& shape) {
  const Type type = element_type(header);
  const bool big_endian =
      header.has("BinaryDataByteOrderMSB") && header.flag("BinaryDataByteOrderMSB");
  const bool compressed = header.has("CompressedData") && header.flag("CompressedData");
  const Index skip = header.has("HeaderSize") ? header.numbers<Index>("HeaderSize", 1)[0] : 0;
  if (skip < (compressed ? 0 : -1) || skip > data.size()) {
    header.refuse("HeaderSize", "but it must lie within the file, or be -1 for uncompressed data");
  }
  if (skip > 0) start = skip;

  if (compressed) {
    NdArray values = read_deflated(data, start, shape, type);
    if (big_endian) swap_bytes(values.data(), values.size(), size_of(type));
    return values;
  }
  const double needed = bytes_needed(shape, size_of(type));
  const auto present = static_cast<double>(data.size() - start);
  // -1 says that the voxels are the end of the file.
  if (skip == -1 ? present < needed : present != needed) {
    header.refuse("DimSize",
                  fmt::format("which with {} needs {}, but {} has {} for voxels; check DimSize, "
                              "ElementType and HeaderSize, or copy the file again",
                              header.text("ElementType"), counted(needed, "byte"),
                              data.path().string(), with_commas(present)));
  }
  return data.read_array(data.size() - static_cast<Index>(needed), shape, type, big_endian);
}

}  // namespace

Image read_metaimage(const std::filesystem::path& path) {
  const InputFile file(path);
  const MetaImageHeader header(file);
  const Index dimension = header.numbers<Index>("NDims", 1)[0];
  if (dimension != 2 && dimension != 3) header.refuse("NDims", "but an image needs 2 or 3");
  expect_plain_grid(header, dimension);
  Shape shape = positive_numbers<Index>(header, "DimSize", dimension);
  std::ranges::reverse(shape);

  Image image{.files = {path}};
  if (const char* key = header.has("ElementSpacing") ? "ElementSpacing" : "ElementSize";
      header.has(key)) {
    image.spacing = positive_numbers<double>(header, key, dimension);
  }
  if (header.has("Offset")) {
    // The offset is the centre of the first voxel.
    image.origin = header.numbers<double>("Offset", dimension);
    for (Index axis = 0; axis < dimension; ++axis) {
      image.origin[axis] -= (image.spacing.empty() ? 1 : image.spacing[axis]) / 2;
    }
  }

  const std::string& name = header.text("ElementDataFile");
  if (lower_case(name) == "local") {
    image.values = read_voxels(header, file, header.end(), shape);
    return image;
  }
  image.files.push_back(path.parent_path() / name);
  if (std::error_code error; !std::filesystem::is_regular_file(image.files.back(), error)) {
    header.refuse("ElementDataFile",
                  fmt::format("but there is no file {}; name one file, not a list or a pattern",
                              image.files.back().string()));
  }
  image.values = read_voxels(header, InputFile(image.files.back()), 0, shape);
  return image;
}

}  // namespace fieldgrad
