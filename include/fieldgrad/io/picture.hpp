// PNG pictures of results. Text is UTF-8. All throw ResourceError if the file cannot be written.
#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"
#include "fieldgrad/model/grid.hpp"
#include "fieldgrad/model/mesh.hpp"

namespace fieldgrad {

/// A map in 2D, a view of the solid cells in 3D. `values` holds one float64 per cell or per node,
/// and NaN where there is no material. `label` goes on the colour bar.
void draw_field(const std::filesystem::path& path, const Grid& grid, const NdArray& values,
                const std::string& title, const std::string& label);

/// The elements in 2D, their outer faces in 3D, a curve over x in 1D. `values` holds one float64
/// per node or else per cell, and NaN where there is no material; without it the mesh is bare.
void draw_mesh(const std::filesystem::path& path, const Mesh& mesh, const NdArray& values,
               const std::string& title, const std::string& label);

/// Coloured dots over the outline of the grid. `positions` is float64 of shape (points, dimension).
/// In 3D the view is along the axis in which they spread least, with values of larger magnitude in
/// front. Points that lie outside the outline or have no finite value are only counted.
void draw_points(const std::filesystem::path& path, const Grid& grid, const NdArray& positions,
                 std::span<const double> values, const std::string& title,
                 const std::string& label);

/// A line through the points in their order, with markers. It breaks where one is not finite.
void draw_curve(const std::filesystem::path& path, std::span<const double> x,
                std::span<const double> y, const std::string& title, const std::string& x_label,
                const std::string& y_label);

struct Series {
  std::string name{};
  std::vector<double> x{};
  std::vector<double> y{};
};

/// Lines over a logarithmic y axis, with a legend if there are several. A line breaks where a value
/// is not finite, or is not positive on a logarithmic axis.
void draw_convergence(const std::filesystem::path& path, const std::vector<Series>& series,
                      const std::string& title, const std::string& x_label,
                      const std::string& y_label, bool log_x = false);

/// A property of a unit direction (x, y, z), such as Young's modulus: a polar curve in 2D, the
/// surface r = value(direction) in 3D. A value that is negative or not finite is drawn as zero.
void draw_directional(const std::filesystem::path& path, int dimension,
                      const std::function<double(const std::array<double, 3>&)>& value,
                      const std::string& title, const std::string& label);

}  // namespace fieldgrad
