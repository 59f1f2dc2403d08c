#pragma once

#include <filesystem>

#include "fieldgrad/model/grid.hpp"

namespace fieldgrad {

/// Writes, as binary STL, the closed surface of the region in which `density` is above one half,
/// and returns the volume within it. `density` holds one float64 for each cell's centre. A 2D grid
/// is drawn out to `thickness`. Throws ResourceError if the file cannot be written.
double write_stl(const std::filesystem::path& path, const Grid& grid, const NdArray& density,
                 double thickness = 1);

}  // namespace fieldgrad
