#include "tests/io/sample_files.hpp"

#include <png.h>
#include <zlib.h>

#include <array>
#include <cstring>
#include <fstream>
#include <iterator>

#include "fieldgrad/io/image.hpp"

namespace fieldgrad::samples {
namespace {

// A rectangle of one page as TIFF stores it, padded with zeros beyond the page's edges.
std::string tiff_block(const NdArray& page, int bits, Index top, Index left, Index rows,
                       Index columns) {
  const Index width = page.shape()[1];
  const Index channels = page.size() / (page.shape()[0] * width);
  const Index row_bytes = (columns * channels * bits + 7) / 8;
  const Index count = std::min(columns, width - left) * channels;
  std::string block(rows * row_bytes, '\0');
  for (Index y = 0; y < std::min(rows, page.shape()[0] - top); ++y) {
    const Index first = ((top + y) * width + left) * channels;
    char* const row = &block[y * row_bytes];
    if (bits % 8 == 0) {
      std::memcpy(row, static_cast<char*>(page.data()) + first * bits / 8, count * bits / 8);
      continue;
    }
    for (Index bit = 0; bit < count * bits; ++bit) {
      const auto value = static_cast<int>(page[first + bit / bits]);
      row[bit / 8] |= (value >> (bits - 1 - bit % bits) & 1) << (7 - bit % 8);
    }
  }
  return block;
}

void add_page(TIFF* tiff, const NdArray& page, const TiffOptions& options) {
  const auto height = static_cast<int>(page.shape()[0]);
  const auto width = static_cast<int>(page.shape()[1]);
  const auto channels = static_cast<int>(page.size() / height / width);
  const int bits = options.bits > 0 ? options.bits : 8 * static_cast<int>(size_of(page.type()));
  const char kind = name_of(page.type())[0];
  const int rows = options.tiled ? 16 : 4;
  const std::vector<std::pair<ttag_t, int>> tags{
      {TIFFTAG_IMAGEWIDTH, width},
      {TIFFTAG_IMAGELENGTH, height},
      {TIFFTAG_BITSPERSAMPLE, bits},
      {TIFFTAG_SAMPLESPERPIXEL, channels},
      {TIFFTAG_SAMPLEFORMAT, kind == 'u'   ? SAMPLEFORMAT_UINT
                             : kind == 'i' ? SAMPLEFORMAT_INT
                                           : SAMPLEFORMAT_IEEEFP},
      {TIFFTAG_PHOTOMETRIC, channels == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK},
      {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
      {TIFFTAG_COMPRESSION, options.compression},
      {options.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, rows}};
  for (const auto& [tag, value] : tags) TIFFSetField(tiff, tag, value);
  if (options.tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, 16);
  if (!options.description.empty()) {
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, options.description.c_str());
  }
  if (options.more_tags) options.more_tags(tiff);

  const int columns = options.tiled ? 16 : width;
  const auto write = options.tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip;
  for (int top = 0, index = 0; top < height; top += rows) {
    for (int left = 0; left < width; left += columns) {
      std::string block = tiff_block(page, bits, top, left,
                                     options.tiled ? rows : std::min(rows, height - top), columns);
      ASSERT_GE(write(tiff, index++, block.data(), std::ssize(block)), 0);
    }
  }
  ASSERT_EQ(TIFFWriteDirectory(tiff), 1);
}

}  // namespace

NdArray scrambled(const Shape& shape, Type type, int bits) {
  const NdArray array(shape, type);
  array.visit([&]<class T>(std::span<T> entries) {
    std::uint64_t value = 0;
    for (T& entry : entries) {
      value += 0x9E3779B97F4A7C15;
      entry = static_cast<T>(bits > 0 ? value >> (64 - bits) : value);
    }
  });
  return array;
}

NdArray slice_of(const NdArray& volume, Index z) {
  const NdArray slice(Shape(volume.shape().begin() + 1, volume.shape().end()), volume.type());
  std::memcpy(slice.data(), static_cast<char*>(volume.data()) + z * slice.bytes(), slice.bytes());
  return slice;
}

std::vector<double> entries_of(const NdArray& array) {
  return array.visit([](auto all) { return std::vector<double>(all.begin(), all.end()); });
}

testing::AssertionResult same_array(const NdArray& actual, const NdArray& expected) {
  if (actual.shape() != expected.shape() || actual.type() != expected.type()) {
    return testing::AssertionFailure()
           << name_of(actual.type()) << describe_shape(actual.shape()) << " is not "
           << name_of(expected.type()) << describe_shape(expected.shape());
  }
  if (bytes_of(actual) == bytes_of(expected)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << testing::PrintToString(entries_of(actual)) << " is not "
                                     << testing::PrintToString(entries_of(expected));
}

std::string bytes_of(const NdArray& array, bool big_endian) {
  std::string bytes(static_cast<char*>(array.data()), array.bytes());
  const auto size = static_cast<Index>(size_of(array.type()));
  for (auto entry = bytes.begin(); big_endian && entry != bytes.end(); entry += size) {
    std::reverse(entry, entry + size);
  }
  return bytes;
}

std::string deflated(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  EXPECT_EQ(compress(reinterpret_cast<Bytef*>(packed.data()), &size,
                     reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()),
            Z_OK);
  return packed.substr(0, size);
}

std::string contents_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::filesystem::path save(const std::filesystem::path& path, const std::string& bytes) {
  EXPECT_TRUE(std::ofstream(path, std::ios::binary) << bytes);
  return path;
}

std::filesystem::path cut_short(const std::filesystem::path& path, std::size_t missing_bytes) {
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - missing_bytes);
  return path;
}

std::filesystem::path save_png(const std::filesystem::path& path, const NdArray& pixels,
                               PngOptions options) {
  const Index height = pixels.shape()[0];
  const Index width = pixels.shape()[1];
  const int bits = options.bits > 0 ? options.bits : 8 * static_cast<int>(size_of(pixels.type()));
  constexpr std::array colour_types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                    PNG_COLOR_TYPE_RGBA};
  std::FILE* const file = std::fopen(path.c_str(), "wb");
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  png_init_io(png, file);
  png_set_IHDR(png, info, width, height, bits,
               options.palette ? PNG_COLOR_TYPE_PALETTE
                               : colour_types.at(pixels.size() / (width * height) - 1),
               options.interlaced ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE, 0, 0);
  png_set_gAMA(png, info, 0.25);  // A reader that applied it would change every value.
  const std::vector<png_color> palette(256, {200, 30, 90});
  if (options.palette) png_set_PLTE(png, info, palette.data(), 1 << bits);

  std::vector<png_bytep> rows(height);
  for (Index y = 0; y < height; ++y) {
    rows[y] = static_cast<png_bytep>(pixels.data()) + y * (pixels.bytes() / height);
  }
  png_set_rows(png, info, rows.data());
  png_write_png(png, info, PNG_TRANSFORM_PACKING | PNG_TRANSFORM_SWAP_ENDIAN, nullptr);
  png_destroy_write_struct(&png, &info);
  EXPECT_EQ(std::fclose(file), 0);
  return path;
}

std::filesystem::path save_tiff(const std::filesystem::path& path, const NdArray& volume,
                                const TiffOptions& options) {
  TIFF* const tiff = TIFFOpen(path.c_str(), options.mode);
  for (Index z = 0; z < volume.shape()[0]; ++z) add_page(tiff, slice_of(volume, z), options);
  TIFFClose(tiff);
  return path;
}

testing::AssertionResult image_refused(const std::filesystem::path& path,
                                       std::vector<std::string> parts) {
  parts.push_back(path.parent_path() / path.stem());
  return refuses([&] { read_image(path); }, parts);
}

}  // namespace fieldgrad::samples
