#pragma once

#include <filesystem>
#include <vector>

#include "fieldgrad/model/grid.hpp"

namespace fieldgrad {

/// The grid that has `values` on its nodes. An axis of one point gets one cell. Refuses the file
/// at `path` unless there are 1 to 3 axes, with positive spacing and a finite origin.
Grid grid_of_points(const std::filesystem::path& path, const NdArray& values,
                    const std::vector<double>& spacing, const std::vector<double>& origin);

}  // namespace fieldgrad
