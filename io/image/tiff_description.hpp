// What ImageJ, OME and tifffile say about a stack in its first page's ImageDescription tag.
#pragma once

#include <array>
#include <filesystem>
#include <string_view>
#include <vector>

#include "io/image/tiff_file.hpp"

namespace fieldgrad {

/// How many slices the description promises; 1 if it does not say.
/// Refuses a stack whose pages run over channels or time.
Index stated_slices(const std::filesystem::path& path, std::string_view description,
                    const PixelLayout& layout);

/// ImageJ's voxel size along the first `dimension` axes, in the unit of x; empty without a unit.
/// `resolution` is the pixels per unit along x and y, or zero where there is no such tag.
std::vector<double> stated_spacing(const std::filesystem::path& path, std::string_view description,
                                   std::array<float, 2> resolution, std::size_t dimension);

}  // namespace fieldgrad
