// The weights of differences at unit spacing, and what they do to a wave.
#pragma once

#include "fieldgrad/fdrnn/survey.hpp"

namespace fieldgrad {

/// A second difference, by the weights of the neighbours at 1, 2, ... points.
using Stencil = std::vector<double>;

/// Taylor's.
Stencil stencil_of(int order);
/// Taylor's for a slope between two points, from the nearest pair outward.
std::vector<double> slope_of(int order);

/// Throws InputError, at `source`, for one that amplifies some wave whatever the step.
void check_stencil(const Stencil& stencil, const std::string& source);

/// The most by which it, or that slope twice, multiplies a wave.
double steepest_of(const Stencil& stencil);
double steepest_of_slope(int order);

/// The most that velocity times step may be, given that.
double stable_distance(double steepest, const PointGrid& grid);

/// Below this, the phase velocity is off by over 1%. It is infinite if that of long waves is.
double least_points_per_wavelength(const Stencil& stencil);

}  // namespace fieldgrad
