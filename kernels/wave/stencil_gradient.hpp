// The derivative of the acoustic cell's step for its stencil's weights.
#pragma once

#include "kernels/wave/lattice.hpp"

namespace fieldgrad {

/// Over the entries of some shots' fields: puts each after its Laplacian in one step's history.
template <class T>
struct KeepFields {
  const T* now;
  Index field, slab;
  T* history;

  FIELDGRAD_INLINE void operator()(Index i) const {
    history[(2 * (i / field) + 1) * field + i % field] = now[2 * slab * (i / field) + i % field];
  }
};

/// Over the points of some shots' tiles, before the adjoint takes that step. The sums are for
/// the weights at 1 to 4 points. It follows the transpose in AcousticCell.
template <class T>
struct CorrelateStencil {
  WaveLattice lattice;
  const T *now, *tables, *history;
  /// For each axis, what multiplies the weights.
  double factors[3];

  FIELDGRAD_INLINE Sums<most_reach> operator()(Index index) const {
    const auto tile = static_cast<unsigned>(index / wave_tile), row = tile / lattice.columns(),
               plane = row / lattice.axes[1].points;
    const auto x = static_cast<int>(tile % lattice.columns() * wave_tile + index % wave_tile),
               y = static_cast<int>(row % lattice.axes[1].points),
               z = static_cast<int>(plane % lattice.axes[2].points);
    const Index shot = plane / lattice.axes[2].points;
    const T* const slab = now + 2 * lattice.slab * shot;
    const Index at = lattice.at(x, y, z);
    const double forward =
        x >= lattice.axes[0].points
            ? 0
            : lattice.share(x, y, z) * history[(2 * shot + 1) * lattice.field + at];
    Sums<most_reach> sums{};
    for (int d = 0; d < lattice.dimension && forward != 0; ++d) {
      const WaveAxis& axis = lattice.axes[d];
      const int point = d == 0 ? x : d == 1 ? y : z;
      const auto filtered = [&](double value, int k, bool face) {
        if (!axis.remembers(point)) return value;
        return value * tables[(face ? face_gain : gain) * lattice.table_pitch + axis.table_origin +
                              point + k] +
               slab[lattice.memory_at(d, x, y, z) + (face ? 0 : axis.memory_size) +
                    k * axis.memory_stride[d]];
      };
      const auto on_point = [&](int k) { return filtered(slab[at + k * axis.stride], k, false); };
      const auto on_face = [&](int k) { return filtered(on_point(k + 1) - on_point(k), k, true); };
      double difference = 0;
      for (int r = 1; r <= lattice.reach; ++r) {
        difference += on_face(r - 1) - on_face(-r);
        sums.value[r - 1] += factors[d] * forward * difference;
      }
    }
    return sums;
  }
};

}  // namespace fieldgrad
