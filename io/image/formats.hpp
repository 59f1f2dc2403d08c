// The readers behind read_image.
#pragma once

#include "fieldgrad/io/image.hpp"

namespace fieldgrad {

Image read_metaimage(const std::filesystem::path& path);
Image read_png(const std::filesystem::path& path, Colours colours);
Image read_raw(const std::filesystem::path& path, const RawLayout& layout);
Image read_slices(const std::filesystem::path& folder, Colours colours);

/// A slice may still carry the description of the stack that it was cut from.
enum class TiffRole { whole_image, slice };
Image read_tiff(const std::filesystem::path& path, Colours colours,
                TiffRole role = TiffRole::whole_image);

}  // namespace fieldgrad
