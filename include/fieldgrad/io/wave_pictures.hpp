// PNG pictures of waves and of the media they cross. Arrays are float32 or float64, and values that
// are not finite are grey. Both throw ResourceError if the file cannot be written.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad {

/// `traces` has shape (receiver, sample), and time runs down in steps of `step`. Up to 24 traces
/// are wiggles. More are an image whose colours are symmetric about zero and clip the largest 1%.
void draw_gather(const std::filesystem::path& path, const NdArray& traces, double step,
                 const std::string& title);

/// Values on the points of a grid, of shape (x), (y, x) or (z, y, x): a curve, a map whose last
/// axis points down, or the three middle slices. `spacing` and `origin` list x first; one spacing
/// serves for all axes, and no origin means zero. If `centred`, the colours are symmetric about
/// zero and clip the largest 1%. `sources` and `receivers` are (x, y, z) in the grid's own axes, so
/// in 2D their depth is y. Each slice shows all of them, projected.
void draw_section(const std::filesystem::path& path, const NdArray& values,
                  const std::vector<double>& spacing, const std::vector<double>& origin,
                  bool centred, const std::vector<std::array<double, 3>>& sources,
                  const std::vector<std::array<double, 3>>& receivers, const std::string& title,
                  const std::string& label);

}  // namespace fieldgrad
