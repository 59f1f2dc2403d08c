#pragma once

#include <tiffio.h>

#include <string>
#include <vector>

#include "io/file.hpp"

namespace fieldgrad {

/// The tags that say what a page's pixels are.
struct PixelLayout {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint32_t depth = 0;
  std::uint16_t bits = 0;
  std::uint16_t format = 0;
  std::uint16_t channels = 0;
  std::uint16_t planar = 0;
  std::uint16_t photometric = 0;

  bool operator==(const PixelLayout&) const = default;
};

struct TiffPage {
  std::uint64_t directory = 0;
  std::uint32_t subfile_type = 0;  // FILETYPE_* bits.
  PixelLayout layout{};
};

/// A libtiff handle that prints nothing and throws InputError. Each thread needs its own.
class TiffFile {
 public:
  explicit TiffFile(const std::filesystem::path& path);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  const InputFile& file() const { return file_; }
  bool big_endian() const { return TIFFIsBigEndian(tiff_.get()) != 0; }

  /// Walks the whole chain of directories. Call it first.
  std::vector<TiffPage> list_pages();

  /// The calls below refer to the page last selected.
  void select(const TiffPage& page);

  /// Refuses the file as truncated if, packed as this page is, it cannot hold values of that shape.
  void expect_room(const Shape& values) const;

  /// `absent` if the tag is not there and TIFF gives it no default. T must be the tag's own type.
  template <class T>
  T tag(ttag_t name, T absent = {}) const {
    TIFFGetFieldDefaulted(tiff_.get(), name, &absent);
    return absent;
  }

  /// Where the pixels start in the file if they are plain bytes in row order, otherwise -1.
  Index plain_pixels_offset() const;

  /// Fills `pixels`, of shape (y, x, channels). `number` is the page's, for messages.
  void decode(const NdArray& pixels, Index number);

 private:
  [[noreturn]] void fail(std::string_view what) const;
  void expect_whole_directory() const;

  InputFile file_;
  std::string reason_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace fieldgrad
