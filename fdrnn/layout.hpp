// A survey's lattice and absorbing layers.
#pragma once

#include "fieldgrad/fdrnn/survey.hpp"
#include "kernels/wave/lattice.hpp"

namespace fieldgrad {

/// Throws InputError.
WaveLattice lattice_of(const Survey& survey, const PointGrid& grid);

/// (shot, part, z, y, x): see CopyState.
Shape state_shape_of(const WaveLattice& lattice, Index shots);

/// (shot, z, y, x) on the grid, with the component second for elastic waves.
Shape field_shape_of(const WaveLattice& lattice, Index shots);

/// What the layers suit. By default they take no energy.
struct LayerDesign {
  double step = 1;
  /// Waves up to a velocity and around a frequency.
  double velocity = 0, frequency = 1;
};

/// WaveRun::tables.
std::vector<double> layer_tables_of(const WaveLattice& lattice, const PointGrid& grid,
                                    const LayerDesign& design);

}  // namespace fieldgrad
