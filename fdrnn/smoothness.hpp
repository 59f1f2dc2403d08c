// Where a staggered cell falls back to order 2: see kernels/wave/staggered.hpp.
#pragma once

#include "fdrnn/medium.hpp"
#include "kernels/wave/lattice.hpp"

namespace fieldgrad {

/// A node is smooth along an axis unless a wide stencil there would reach across a side, a void, a
/// material with an indicator, a fluid's shore, or a jump in density of over ten times.
class Smoothness {
 public:
  Smoothness() = default;
  Smoothness(const Survey& survey, const PointGrid& grid, const WaveLattice& lattice,
             const WaveMedium& medium);

  bool is_smooth(int component, int axis, Index at) const {
    return rough_.empty() || (rough_[at] >> (3 * component + axis) & 1) == 0;
  }
  /// WaveRun::smooth. It is empty if all nodes are.
  NdArray fields(const WaveLattice& lattice, Type type) const;

  /// At smooth nodes.
  int order = 2;
  /// Of each tile.
  std::vector<std::uint8_t> kinds;
  /// Whether a rough tile lies among the plain points of all axes.
  bool rough_inside = false;

 private:
  std::vector<std::uint16_t> rough_;
};

}  // namespace fieldgrad
