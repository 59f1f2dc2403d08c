// Files for the readers to read, written without the code under test.
#pragma once

#include <gmock/gmock.h>
#include <tiffio.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"
#include "tests/scratch_folder.hpp"

namespace fieldgrad::samples {

/// Entry n is n times a large odd number, wrapped to `bits` bits or to fit the type.
NdArray scrambled(const Shape& shape, Type type, int bits = 0);

NdArray slice_of(const NdArray& volume, Index z);
std::vector<double> entries_of(const NdArray& array);

/// Shape, type and every bit agree.
testing::AssertionResult same_array(const NdArray& actual, const NdArray& expected);

std::string bytes_of(const NdArray& array, bool big_endian = false);
std::string deflated(const std::string& bytes);

std::string contents_of(const std::filesystem::path& path);

/// These return `path`.
std::filesystem::path save(const std::filesystem::path& path, const std::string& bytes);
std::filesystem::path cut_short(const std::filesystem::path& path, std::size_t missing_bytes);

struct PngOptions {
  int bits = 0;  // Zero for the array's own.
  bool palette = false;
  bool interlaced = false;
};

/// `pixels` has shape (y, x) or (y, x, channels).
std::filesystem::path save_png(const std::filesystem::path& path, const NdArray& pixels,
                               PngOptions options = {});

struct TiffOptions {
  const char* mode = "w";  // "wb" is big-endian, "w8" BigTIFF, and "a" adds pages.
  int bits = 0;            // Zero for the array's own.
  int compression = COMPRESSION_NONE;
  bool tiled = false;
  std::string description{};
  std::function<void(TIFF*)> more_tags{};
};

/// `volume` has shape (z, y, x) or (z, y, x, channels).
std::filesystem::path save_tiff(const std::filesystem::path& path, const NdArray& volume,
                                const TiffOptions& options = {});

/// Whether `action` throws an `Expected` whose message holds all of `parts`.
template <class Expected = InputError>
testing::AssertionResult refuses(const std::function<void()>& action,
                                 const std::vector<std::string>& parts) {
  try {
    action();
  } catch (const Expected& error) {
    for (const std::string& part : parts) {
      if (std::string_view(error.what()).find(part) != std::string_view::npos) continue;
      return testing::AssertionFailure() << "no \"" << part << "\" in: " << error.what();
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

/// The same for read_image, whose message must also name the file.
testing::AssertionResult image_refused(const std::filesystem::path& path,
                                       std::vector<std::string> parts);

}  // namespace fieldgrad::samples
