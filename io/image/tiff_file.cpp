#include "io/image/tiff_file.hpp"

#include <array>
#include <cstdarg>
#include <cstring>

#include "io/image/formats.hpp"

namespace fieldgrad {
namespace {

// Keeps the first message, which is nearest to the cause, unless `reason` is null. Returning 1
// stops libtiff from also calling its global handler, which prints.
int keep_message(TIFF*, void* reason, const char*, const char* format, va_list arguments) {
  auto* const kept = static_cast<std::string*>(reason);
  if (kept != nullptr && kept->empty()) {
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    *kept = text.data();
  }
  return 1;
}

// Values that do not fill whole bytes are packed from the most significant bit down.
template <class T>
void unpack_bits(const std::uint8_t* packed, int bits, Index count, T* values) {
  std::uint32_t window = 0;
  for (int held = 0; count > 0; --count, held -= bits) {
    for (; held < bits; held += 8) window = window << 8 | *packed++;
    *values++ = static_cast<T>(window >> (held - bits) & ((1U << bits) - 1));
  }
}

void copy_values(const std::uint8_t* stored, int bits, Index count, const NdArray& out, Index at) {
  if (bits % 8 == 0) {
    std::memcpy(static_cast<char*>(out.data()) + at * (bits / 8), stored, count * (bits / 8));
  } else if (bits < 8) {
    unpack_bits(stored, bits, count, &out.values<std::uint8_t>()[at]);
  } else {
    unpack_bits(stored, bits, count, &out.values<std::uint16_t>()[at]);
  }
}

}  // namespace

TiffFile::TiffFile(const std::filesystem::path& path) : file_(path) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_message, &reason_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_message, nullptr);
  // "m": no memory mapping, under which a failing disk is a signal rather than an error.
  tiff_.reset(TIFFOpenExt(path.c_str(), "rm", options.get()));
  if (!tiff_) fail("cannot be read as TIFF");
}

void TiffFile::fail(std::string_view what) const {
  refuse_file(file_.path(), "{}{}; it may be truncated or damaged, so copy or save it again", what,
              reason_.empty() ? "" : " (" + reason_ + ")");
}

// libtiff takes a directory that is cut off in its link to the next one for the last.
void TiffFile::expect_whole_directory() const {
  const bool big = TIFFIsBigTIFF(tiff_.get()) != 0;
  const auto start = static_cast<Index>(TIFFCurrentDirOffset(tiff_.get()));
  Index entries = 0;
  file_.read(start, &entries, big ? 8 : 2);
  if (big_endian()) swap_bytes(&entries, 1, big ? 8 : 2);
  file_.expect_size(static_cast<double>(start + (big ? 16 + 20 * entries : 6 + 12 * entries)));
}

std::vector<TiffPage> TiffFile::list_pages() {
  std::vector<TiffPage> pages;
  while (true) {
    pages.push_back({.directory = TIFFCurrentDirOffset(tiff_.get()),
                     .subfile_type = tag<std::uint32_t>(TIFFTAG_SUBFILETYPE),
                     .layout = {.width = tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                                .height = tag<std::uint32_t>(TIFFTAG_IMAGELENGTH),
                                .depth = tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH),
                                .bits = tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE),
                                .format = tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT),
                                .channels = tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL),
                                .planar = tag<std::uint16_t>(TIFFTAG_PLANARCONFIG),
                                .photometric = tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC,
                                                                  PHOTOMETRIC_MINISBLACK)}});
    if (TIFFLastDirectory(tiff_.get()) != 0) break;
    reason_.clear();
    if (TIFFReadDirectory(tiff_.get()) == 0) {
      fail(fmt::format("breaks off after page {}", pages.size()));
    }
  }
  expect_whole_directory();
  return pages;
}

void TiffFile::select(const TiffPage& page) {
  reason_.clear();
  if (TIFFCurrentDirOffset(tiff_.get()) == page.directory) return;
  if (TIFFSetSubDirectory(tiff_.get(), page.directory) == 0) fail("has an unreadable page");
}

Index TiffFile::plain_pixels_offset() const {
  const bool plain = tag<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
                     tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) % 8 == 0 &&
                     TIFFIsTiled(tiff_.get()) == 0;
  return plain ? static_cast<Index>(TIFFGetStrileOffset(tiff_.get(), 0)) : -1;
}

void TiffFile::expect_room(const Shape& values) const {
  const double bytes = bytes_needed(values, tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE)) / 8;
  const auto scheme = tag<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (scheme == COMPRESSION_NONE) file_.expect_size(bytes);
  if (scheme == COMPRESSION_LZW || scheme == COMPRESSION_PACKBITS ||
      scheme == COMPRESSION_DEFLATE || scheme == COMPRESSION_ADOBE_DEFLATE)
    file_.expect_size(bytes / most_unpacked);
}

// A strip is treated as a tile that is as wide as the page.
void TiffFile::decode(const NdArray& pixels, Index number) {
  TIFF* const tiff = tiff_.get();
  const auto compression = tag<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0) {
    refuse_file(file_.path(),
                "uses compression scheme {}, which libtiff lacks here; save it with Deflate or LZW",
                compression);
  }
  const Index height = pixels.shape()[0];
  const Index width = pixels.shape()[1];
  const Index channels = pixels.shape()[2];
  const int bits = tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const Index tile_width = tiled ? tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : width;
  const Index tile_height = tiled
                                ? tag<std::uint32_t>(TIFFTAG_TILELENGTH)
                                : std::min<Index>(tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), height);
  expect_room({tile_height, tile_width, channels});
  const Index row_bytes = (tile_width * channels * bits + 7) / 8;
  const NdArray tile = allocate_for(file_.path(), {tile_height, row_bytes}, Type::uint8);
  const auto read = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;

  std::uint32_t index = 0;
  for (Index top = 0; top < height; top += tile_height) {
    const Index rows = std::min(tile_height, height - top);
    const Index bytes = (tiled ? tile_height : rows) * row_bytes;
    for (Index left = 0; left < width; left += tile_width, ++index) {
      // Where a tile is absent libtiff would read the file's first bytes in its place.
      if (TIFFGetStrileOffset(tiff, index) == 0 || read(tiff, index, tile.data(), bytes) != bytes) {
        fail(fmt::format("has unreadable pixels on page {}", number));
      }
      for (Index row = 0; row < rows; ++row) {
        copy_values(static_cast<std::uint8_t*>(tile.data()) + row * row_bytes, bits,
                    std::min(tile_width, width - left) * channels, pixels,
                    ((top + row) * width + left) * channels);
      }
    }
  }
}

}  // namespace fieldgrad
