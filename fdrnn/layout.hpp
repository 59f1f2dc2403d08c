// A survey's lattice, stencil and absorbing layers.
#pragma once

#include "fieldgrad/fdrnn/survey.hpp"
#include "kernels/wave/lattice.hpp"

namespace fieldgrad {

/// Throws InputError.
WaveLattice lattice_of(const Survey& survey, const PointGrid& grid);

/// (shot, part, z, y, x): see CopyState.
Shape state_shape_of(const WaveLattice& lattice, Index shots);

/// Taylor's weights for a second derivative at unit spacing, from the centre outward.
std::vector<double> stencil_of(int order);

/// The most that velocity times step may be.
double stable_distance(int order, const PointGrid& grid);

/// Below this, the phase velocity is over 1% too low.
double least_points_per_wavelength(int order);

/// WaveRun::tables, for waves up to a velocity and around a frequency.
std::vector<double> layer_tables_of(const WaveLattice& lattice, const PointGrid& grid, double step,
                                    double velocity, double frequency);

}  // namespace fieldgrad
