#pragma once

#include "fdrnn/layout.hpp"
#include "fdrnn/schedule.hpp"
#include "fdrnn/stations.hpp"
#include "fieldgrad/fdrnn/network.hpp"

namespace fieldgrad {

/// A survey that has been checked, on a device: all of a propagation but its inputs.
class WaveModel {
 public:
  /// Throws InputError.
  WaveModel(const Survey& survey, Device on, WaveOptions settings);

  /// The batch is small enough that its fields stay in a CPU's caches, and fills a GPU.
  WaveCosts costs() const;
  double budget() const;
  /// Whether a batch has WaveRun::spare.
  bool has_spare(Index batch) const;
  Shape state_shape() const { return state_shape_of(lattice, shots); }

  const Device device;
  const WaveOptions options;
  WaveOutline outline;
  const WaveLattice lattice;
  const Stations stations;
  const Index shots, samples;
  Index steps = 0;
  /// Of time.
  double substep = 0;
  /// The shortest spacing, in units of which the stencil's weights are.
  double spacing = 0;
  /// What a source of one adds to the Laplacian in those units.
  double source_factor = 0;
  /// The velocity past which a substep is unstable.
  double speed_limit = 0;
  std::array<std::vector<double>, 3> weights;
  Tensor velocity, wavelets, tables;
};

}  // namespace fieldgrad
