// Between users' arrays and a wave's own: models, signals, states.
#pragma once

#include "kernels/wave/lattice.hpp"

namespace fieldgrad {

/// Over the lattice's points.
template <class T>
struct SetCourant {
  WaveLattice lattice;
  const double* velocity;
  double step_over_spacing;
  T* courant;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    const double number = step_over_spacing * velocity[lattice.on_grid(x, y, z)];
    courant[lattice.at(x, y, z)] = lattice.share(x, y, z) > 0 ? static_cast<T>(number * number) : 0;
  }
};

/// Over the grid's points: adds the fields of some shots, times their shares, from all the points
/// that take each one's value.
template <class T>
struct FoldFields {
  WaveLattice lattice;
  const T* fields;
  Index stride;
  int shots;
  double factor;
  double* sums;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    double& total = sums[lattice.grid().at(x, y, z)];
    for (int shot = 0; shot < shots; ++shot) {
      double sum = 0;
      lattice.for_takers(x, y, z, [&](int i, int j, int k) {
        sum += (lattice.is_staggered() ? 1 : lattice.share(i, j, k)) *
               fields[shot * stride + lattice.at(i, j, k)];
      });
      total += factor * sum;
    }
  }
};

/// Over the entries of one step of a history.
template <class T>
struct AddSquares {
  const T* history;
  Index each;
  int steps;
  T* sums;

  FIELDGRAD_INLINE void operator()(Index i) const {
    T sum = 0;
    for (int t = 0; t < steps; ++t) sum += history[t * each + i] * history[t * each + i];
    sums[i] += sum;
  }
};

/// Over the grid's points, with components last. Those between points give the mean of two.
template <class T>
struct CropField {
  WaveLattice lattice;
  const T* field;
  T factor;
  T* out;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    const int i = x + lattice.axes[0].first, j = y + lattice.axes[1].first,
              k = z + lattice.axes[2].first;
    for (int c = 0; c < lattice.components(); ++c) {
      const T* own = field + c * lattice.field + lattice.at(i, j, k);
      const WaveAxis& axis = lattice.axes[c];
      const int n = c == 0 ? i : c == 1 ? j : k;
      out[lattice.grid().at(x, y, z) * lattice.components() + c] =
          factor *
          (!lattice.is_elastic() ? own[0]
           : axis.side_at(n) < 0
               ? 0
               : (own[n > 0 ? -axis.stride : 0] + own[n + 1 < axis.points ? 0 : -axis.stride]) / 2);
    }
  }
};

/// Over the lattice's points: copies one shot's state, or its gradient, into slabs of zeros or out
/// of slabs. The state is [now, before, then each axis's memory on faces and on points][z][y][x].
template <class T>
struct CopyState {
  WaveLattice lattice;
  const T* courant;
  T *now, *before, *lasting, *state;
  /// The slabs hold the state times this.
  double scale;
  bool adjoint, inward;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    const Index at = lattice.at(x, y, z), count = lattice.points().count();
    const int point[3] = {x, y, z};
    const double share = lattice.share(x, y, z);
    const double of_memory = share == 0 ? 0 : adjoint ? scale / share : scale;
    const double of_field = adjoint ? of_memory * courant[at] : of_memory;
    T* own = state + lattice.points().at(x, y, z);
    const auto copy = [&](int part, T* slab, Index place, double factor) {
      if (inward && factor != 0) slab[place] = static_cast<T>(factor * own[part * count]);
      if (!inward) own[part * count] = factor != 0 ? static_cast<T>(slab[place] / factor) : 0;
    };
    copy(0, now, at, of_field);
    copy(1, before, at, adjoint ? -of_field : of_field);
    FIELDGRAD_UNROLL
    for (int d = 0; d < 3; ++d) {
      if (d >= lattice.dimension) break;
      const WaveAxis& axis = lattice.axes[d];
      const int i = point[d], above = axis.points - 1 - i;
      const Index faces = lattice.memory_at(d, x, y, z);
      copy(2 + 2 * d, now, faces,
           i < axis.first || (i + 1 >= axis.last && above > 0) ? of_memory : 0);
      copy(3 + 2 * d, adjoint ? now : lasting, faces + axis.memory_size,
           i < axis.first || i >= axis.last ? of_memory : 0);
      if (inward && i >= 1 && i <= lattice.reach)
        now[at - 2 * axis.stride * i] = static_cast<T>(axis.mirror[0]) * now[at];
      if (inward && above >= 1 && above <= lattice.reach)
        now[at + 2 * axis.stride * above] = static_cast<T>(axis.mirror[1]) * now[at];
    }
  }
};

/// How sources, or receivers, are linked to the slots of Taps.
template <class T>
struct Links {
  const std::int32_t *slot, *channel;
  const T* weights;  ///< [link][point]
  /// For each channel that is one point, its place in its tile. Otherwise negative.
  const std::int32_t* point;
  /// Links are in the order of their channels. `by_slot` lists them in that of their slots.
  const std::int32_t *channel_starts, *slot_starts, *by_slot;
};

/// Signals [channel][sample] beside a buffer of Taps. Step t of the buffer is at the time
/// first + direction * t, and every so many times have a sample.
template <class T>
struct Signals {
  T* values;
  Index samples;
  int every;
  Index first;
  int direction;
  T factor;

  /// Negative if it has none.
  FIELDGRAD_INLINE Index sample_of(int t) const {
    const Index time = first + Index{direction} * t;
    return every == 1 ? time : time % every == 0 ? time / every : -1;
  }
};

/// Over (slot, step). Without values it gives zeros.
template <class T>
struct SpreadSignals {
  static constexpr Index cpu_block = 512;
  Links<T> links;
  Signals<T> signals;
  Taps taps;
  const T* per_share;  ///< [slot][point]
  T* fed;

  FIELDGRAD_INLINE void operator()(int index, int t, int /*z*/) const {
    const Index slot = taps.first + index,
                sample = signals.values != nullptr ? signals.sample_of(t) : -1;
    T sums[wave_tile] = {};
    for (int n = links.slot_starts[slot]; n < links.slot_starts[slot + 1] && sample >= 0; ++n) {
      const Index link = links.by_slot[n];
      const T value =
          signals.factor * signals.values[links.channel[link] * signals.samples + sample];
      for (int k = 0; k < wave_tile; ++k) sums[k] += value * links.weights[link * wave_tile + k];
    }
    for (int k = 0; k < wave_tile; ++k) sums[k] *= per_share[slot * wave_tile + k];
    for (int k = 0; k < wave_tile; ++k)
      fed[t * taps.per_step + Index{index} * wave_tile + k] = sums[k];
  }
};

/// Over (step, channel from the first).
template <class T>
struct GatherSignals {
  static constexpr Index cpu_block = 512;
  Links<T> links;
  Signals<T> signals;
  Taps taps;
  Index first_channel;
  const T* heard;

  FIELDGRAD_INLINE void operator()(int t, int index, int /*z*/) const {
    const Index channel = first_channel + index, sample = signals.sample_of(t);
    if (sample < 0) return;
    const auto values_of = [&](Index link) {
      return heard + t * taps.per_step + Index{links.slot[link] - taps.first} * wave_tile;
    };
    T& out = signals.values[channel * signals.samples + sample];
    if (const int point = links.point[channel]; point >= 0) {
      out = signals.factor * values_of(links.channel_starts[channel])[point];
      return;
    }
    T sums[wave_tile] = {};
    for (Index link = links.channel_starts[channel]; link < links.channel_starts[channel + 1];
         ++link) {
      const T* values = values_of(link);
      for (int k = 0; k < wave_tile; ++k)
        sums[k] += values[k] * links.weights[link * wave_tile + k];
    }
    FIELDGRAD_UNROLL
    for (int half = wave_tile / 2; half > 0; half /= 2) {
      for (int k = 0; k < half; ++k) sums[k] += sums[k + half];
    }
    out = signals.factor * sums[0];
  }
};

}  // namespace fieldgrad
