#pragma once

#include "model/particles.hpp"

namespace fieldgrad {

/// Lets each stiff particle move as a rigid body, which a coarse grid cannot: its cells lock the
/// particle to the matrix, and iterations would grow with the root of the contrast.
///
/// With Z the particles' motions, it adds Z E^-1 Z^T b to what multigrid returns. E stands for
/// Z^T K Z by treating the cells around each particle as springs, so it is block diagonal and costs
/// one pass to build.
class ParticleCorrection {
 public:
  /// `bounds` holds each cell's, as BoundCell gives them, and is spoiled. `springs` may be empty.
  ParticleCorrection(const Device& device, const Particles& particles, const Lattice& lattice,
                     int components, float* bounds, const Array<Diagonal>& diagonal,
                     const Array<float>& springs);

  /// Adds to z, and sets *sum to b . (what it added). It only queues loops.
  void apply(float* b, float* z, double* sum) const;

 private:
  Device device_;
  Array<NodeRun> runs_;
  RunField<float> field_;
  // Runs are added up in two stages, so that a large particle does not fall to one thread.
  Array<Index> batch_starts_, particle_starts_;
  Array<double> inverses_, of_runs_, of_batches_, of_particles_, motions_;
};

}  // namespace fieldgrad
