#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad {

/// What a RAW file does not say about itself. Other formats ignore it.
struct RawLayout {
  /// In x, y, z order. In the file x runs fastest.
  std::vector<Index> cells{};
  std::optional<Type> type{};
  bool big_endian = false;
  /// Skipped at the start of the file.
  Index header_bytes = 0;
};

struct Image {
  /// Of shape (z, y, x) or (y, x), with slices and rows in the order of the file.
  NdArray values{};
  /// In x, y, z order. Empty unless the file states it.
  std::vector<double> spacing{};
  /// The lowest corner of the first cell, in x, y, z order. Empty unless the file states it.
  std::vector<double> origin{};
  /// Every file that was read.
  std::vector<std::filesystem::path> files{};
};

/// What becomes of an RGB image whose channels differ. Brightness is no label, but it can be
/// thresholded.
enum class Colours { refuse, to_brightness };

/// Reads .npy, TIFF, PNG, MetaImage, RAW or a folder of slices, told apart by extension.
/// Throws InputError for a faulty file, and ResourceError for one that does not fit in memory.
Image read_image(const std::filesystem::path& path, const RawLayout& layout = {},
                 Colours colours = Colours::refuse);

}  // namespace fieldgrad
