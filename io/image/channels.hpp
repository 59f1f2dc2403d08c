#pragma once

#include <filesystem>

#include "fieldgrad/io/image.hpp"

namespace fieldgrad {

/// The way out of every refusal of colour.
inline constexpr std::string_view colour_advice =
    "convert it to grey, or to one label per pixel (in ImageJ: Image > Type > 8-bit)";

/// The (y, x) values of `pixels`, whose shape is (y, x, channels). Channels after grey or RGB, such
/// as alpha, must be the same in every pixel: if they were not, they might hold the picture.
NdArray grey_of(const std::filesystem::path& path, const NdArray& pixels, bool rgb,
                Colours colours);

}  // namespace fieldgrad
