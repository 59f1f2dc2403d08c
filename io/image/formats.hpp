// The readers behind read_image.
#pragma once

#include "fieldgrad/io/image.hpp"

namespace fieldgrad {

/// No byte of Deflate, LZW or PackBits unpacks to more. So a header that claims more than its file
/// can hold is refused before any memory is taken for it.
inline constexpr double most_unpacked = 4096;

Image read_metaimage(const std::filesystem::path& path);
Image read_png(const std::filesystem::path& path, Colours colours);
Image read_raw(const std::filesystem::path& path, const RawLayout& layout);
Image read_slices(const std::filesystem::path& folder, Colours colours);

/// A slice may still carry the description of the stack that it was cut from.
enum class TiffRole { whole_image, slice };
Image read_tiff(const std::filesystem::path& path, Colours colours,
                TiffRole role = TiffRole::whole_image);

}  // namespace fieldgrad
