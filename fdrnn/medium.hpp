// A survey's grid and materials, checked and resolved on the host.
#pragma once

#include "fieldgrad/fdrnn/survey.hpp"

namespace fieldgrad {

/// With its size, and a spacing and an origin for each axis. Throws InputError.
PointGrid resolved_grid(const Survey& survey);

/// A value on each point, as float64. Throws InputError, at `source`.
NdArray on_points(const Value& value, const PointGrid& grid, const std::string& source);

/// Which material fills each point, as float64. Throws InputError unless one does.
NdArray material_map(const Survey& survey, const PointGrid& grid);

/// Throws InputError unless it is positive and finite.
NdArray velocity_of(const Survey& survey, const PointGrid& grid);

/// Such as "(10, 20)", of the point with that flat index.
std::string describe_point(const PointGrid& grid, Index index);
/// Such as "x from 0 to 1, y from 0 to 2".
std::string describe_box(const std::vector<double>& lowest, const std::vector<double>& highest);

/// Of any one shot.
Index most_receivers_of(const Survey& survey);

}  // namespace fieldgrad
