#pragma once

#include "fdrnn/layout.hpp"
#include "fdrnn/schedule.hpp"
#include "fdrnn/stations.hpp"
#include "fdrnn/stencils.hpp"

namespace fieldgrad {

/// What a backward pass needs of each step. Forces give the gradient of a velocity or a mass,
/// strains that of a stiffness, and fields that of a stencil.
struct Wanted {
  bool forces = true, strains = false, fields = false;
};

/// A survey that has been checked, on a device: all of a propagation but its inputs.
class WaveModel {
 public:
  /// Throws InputError.
  WaveModel(const Survey& survey, Device on, WaveOptions settings);

  /// The batch is small enough that its fields stay in a CPU's caches, and fills a GPU.
  WaveCosts costs(const Wanted& wanted = {}) const;
  Index history_fields(const Wanted& wanted) const;
  /// The survey's own medium.
  WaveInputs own_inputs() const;
  double budget() const;
  /// Whether a batch has WaveRun::spare.
  bool has_spare(Index batch) const;
  Shape state_shape() const { return state_shape_of(lattice, shots); }

  const Device device;
  const WaveOptions options;
  WaveOutline outline;
  const WaveLattice lattice;
  Stations stations;
  const Index shots, samples;
  Index steps = 0;
  /// Of time.
  double substep = 0;
  /// The shortest spacing, in units of which the stencil's weights are.
  double spacing = 0;
  /// That of the heaviest point, in units of which a staggered cell's masses are.
  double unit_mass = 1;
  /// What a source of one adds to the force in those units.
  double source_factor = 0;
  Stencil stencil;
  /// The most by which the cell's differences multiply a wave.
  double steepest = 0;
  std::map<std::string, Tensor> medium;
  Tensor wavelets, tables;
  /// For a staggered cell: see WaveRun.
  Array<std::uint8_t> kinds;
  Tensor smooth;

 private:
  void choose_step(const Survey& survey);

  bool fuses_ = true;
};

}  // namespace fieldgrad
