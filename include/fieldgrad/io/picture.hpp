// PNG pictures of results. Text is UTF-8. All throw ResourceError if the file cannot be written.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "fieldgrad/model/grid.hpp"
#include "fieldgrad/model/ndarray.hpp"

namespace fieldgrad {

/// A map in 2D, a view of the solid cells in 3D. `values` holds one float64 per cell or per node,
/// and NaN where there is no material. `label` goes on the colour bar.
void draw_field(const std::filesystem::path& path, const Grid& grid, const NdArray& values,
                const std::string& title, const std::string& label);

/// A line through the points in their order, with markers. It breaks where one is not finite.
void draw_curve(const std::filesystem::path& path, std::span<const double> x,
                std::span<const double> y, const std::string& title, const std::string& x_label,
                const std::string& y_label);

/// A property of a unit direction (x, y, z), such as Young's modulus: a polar curve in 2D, the
/// surface r = value(direction) in 3D. A value that is negative or not finite is drawn as zero.
void draw_directional(const std::filesystem::path& path, int dimension,
                      const std::function<double(const std::array<double, 3>&)>& value,
                      const std::string& title, const std::string& label);

}  // namespace fieldgrad
