#pragma once

#include <vector>

#include "kernels/voxel/rigid_ops.hpp"
#include "model/body.hpp"

namespace fieldgrad {

/// Connected regions that are far stiffer than what surrounds them.
struct Particles {
  /// The stiff cells are those whose entry of `phase`, on the host, is marked.
  Array<PhaseIndex> phase;
  std::vector<char> marked;
  /// In the order of their particles.
  std::vector<NodeRun> runs;
  /// For each. One that reaches around a periodic lattice cannot.
  std::vector<bool> turns;
};

/// One set for each wide gap among the body's moduli, if it has particles above that gap.
std::vector<Particles> find_particles(const Body& body, const Moduli& moduli,
                                      const Lattice& lattice);

}  // namespace fieldgrad
