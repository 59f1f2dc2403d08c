// Where a wave's fields lie in memory, and what one run of steps works on.
#pragma once

#include <cstdint>

#include "fieldgrad/kernels/device.hpp"
#include "kernels/portable.hpp"

namespace fieldgrad {

/// Rows are aligned to tiles of this many points, and have one in front as a frame.
inline constexpr int wave_tile = 16;
inline constexpr int most_reach = 4;

/// For each point along an axis, and for the face above it: the absorbing layer's filters. For
/// elastic waves the gain is a factor on slopes, and the feed a viscosity. The last is a factor on
/// the normal strain of a side.
enum LayerTable { gain, decay, feed, face_gain, face_decay, face_feed, side_factor, layer_tables };

/// The first is for one density everywhere. The others are staggered.
enum class CellKind { uniform, density, elastic };

/// A staggered cell's tiles have a *kind*. Bit d says that they keep memory of axis d's layers, and
/// this one that they are near a side or a node that is not smooth.
inline constexpr int rough_tile = 8;

/// Points count from the outside of the first layer.
struct WaveAxis {
  int points = 1;
  /// The grid's own are [first, last).
  int first = 0, last = 1;
  /// For each side: -1 if it holds the field at zero, 1 if no flux crosses it, or 0 if it absorbs.
  /// That is the sign of the image beyond it.
  int mirror[2] = {0, 0};
  /// Points in [low, high) keep no memory of this axis's layers.
  int low = 0, high = 1;
  /// Those in [plain_low, plain_high) have no image either.
  int plain_low = 0, plain_high = 1;
  Index stride = 0;
  /// Its first memory, within a slab. Each further one is `memory_size` on.
  Index memory_origin = 0, memory_size = 0, memory_stride[3] = {1, 0, 0};
  int table_origin = 0;

  FIELDGRAD_INLINE bool remembers(int i) const { return i < low || i >= high; }
  FIELDGRAD_INLINE bool is_plain(int i) const { return i >= plain_low && i < plain_high; }
  FIELDGRAD_INLINE int compact(int i) const { return i >= high ? i - (high - low) : i; }

  FIELDGRAD_INLINE int side_at(int i) const {
    return i == 0 ? mirror[0] : i == points - 1 ? mirror[1] : 0;
  }
  /// The share of a cell that a point stands for: on a side a half, or none if it is held.
  FIELDGRAD_INLINE double share(int i) const {
    return side_at(i) == 0 ? 1 : side_at(i) > 0 ? 0.5 : 0;
  }
  /// The grid's point whose values it takes: those on the edge continue through the layers.
  FIELDGRAD_INLINE int on_grid(int i) const { return smaller(larger(i, first), last - 1) - first; }
};

/// A *slab* is each component's field within a frame, and then the layers' memory. A shot has two:
/// for two time levels, or in a staggered cell for the field and its change. There the elastic
/// component c lies half a spacing up along axis c.
struct WaveLattice {
  CellKind cell = CellKind::uniform;
  int dimension = 1;
  /// Half the stencil's order.
  int reach = 1;
  WaveAxis axes[3];
  Index origin = 0, field = 0, slab = 0;
  int table_pitch = 0;

  FIELDGRAD_INLINE bool is_staggered() const { return cell != CellKind::uniform; }
  FIELDGRAD_INLINE bool is_elastic() const { return cell == CellKind::elastic; }
  FIELDGRAD_INLINE int components() const { return is_elastic() ? dimension : 1; }
  /// The axes, as bits, along which a component lies between points.
  FIELDGRAD_INLINE int halves_of(int component) const { return is_elastic() ? 1 << component : 0; }
  FIELDGRAD_INLINE int fluxes() const {
    return is_elastic() ? dimension * (dimension + 1) / 2 : is_staggered() ? dimension : 0;
  }
  /// Two time levels, and the memory of each axis's filters.
  FIELDGRAD_INLINE int state_parts() const {
    return 2 * components() + (is_elastic() ? 0 : 2 * dimension);
  }
  FIELDGRAD_INLINE int coefficients() const {
    return components() + fluxes() + (is_elastic() ? 2 - dimension : 0);
  }

  FIELDGRAD_INLINE Extents points() const {
    return {axes[0].points, axes[1].points, axes[2].points};
  }
  FIELDGRAD_INLINE Extents grid() const {
    return {axes[0].last - axes[0].first, axes[1].last - axes[1].first,
            axes[2].last - axes[2].first};
  }
  FIELDGRAD_INLINE Index rows() const { return Index{axes[1].points} * axes[2].points; }
  FIELDGRAD_INLINE Index tap_rows() const { return components() * rows(); }
  FIELDGRAD_INLINE int columns() const { return divide_up(axes[0].points, wave_tile); }
  FIELDGRAD_INLINE Index at(int x, int y, int z) const {
    return origin + x + y * axes[1].stride + z * axes[2].stride;
  }
  FIELDGRAD_INLINE double share(int x, int y, int z) const {
    return axes[0].share(x) * axes[1].share(y) * axes[2].share(z);
  }

  FIELDGRAD_INLINE bool is_held(int halves, int x, int y, int z) const {
    return ((halves & 1) == 0 && axes[0].side_at(x) < 0) ||
           ((halves & 2) == 0 && axes[1].side_at(y) < 0) ||
           ((halves & 4) == 0 && axes[2].side_at(z) < 0);
  }

  /// The spacing's share of a point's true size: below one in an elastic wave's layers.
  template <class T>
  FIELDGRAD_INLINE double squeeze(const T* tables, int halves, int x, int y, int z) const {
    double product = 1;
    for (int d = 0; d < dimension && is_elastic(); ++d)
      product *=
          tables[((halves >> d & 1) != 0 ? face_gain : gain) * table_pitch + axes[d].table_origin +
                 (d == 0   ? x
                  : d == 1 ? y
                           : z)];
    return product;
  }

  FIELDGRAD_INLINE Index on_grid(int x, int y, int z) const {
    return grid().at(axes[0].on_grid(x), axes[1].on_grid(y), axes[2].on_grid(z));
  }
  /// Calls work(x, y, z) for all points that take the values of one of the grid's.
  template <class Work>
  FIELDGRAD_INLINE void for_takers(int i, int j, int k, const Work& work) const {
    const auto from = [&](int d, int n) {
      return n == 0 ? 0 : n + axes[d].first == axes[d].last ? axes[d].points : n + axes[d].first;
    };
    for (int z = from(2, k); z < from(2, k + 1); ++z) {
      for (int y = from(1, j); y < from(1, j + 1); ++y) {
        for (int x = from(0, i); x < from(0, i + 1); ++x) work(x, y, z);
      }
    }
  }

  FIELDGRAD_INLINE Index memory_at(int axis, int x, int y, int z) const {
    const WaveAxis& own = axes[axis];
    return own.memory_origin + (axis == 0 ? own.compact(x) : x) +
           (axis == 1 ? own.compact(y) : y) * own.memory_stride[1] +
           (axis == 2 ? own.compact(z) : z) * own.memory_stride[2];
  }
};

/// The tiles that sources or receivers touch. Each has a *slot* in buffers [step][slot][point].
struct Taps {
  const std::int32_t*
      starts;  ///< The first slot of each shot's each component's rows, and one more.
  const std::int32_t* columns;  ///< Each slot's tile within its row. They rise.
  std::int32_t first;           ///< The slot that the buffers begin with.
  Index per_step;

  /// A point's place within one step of the buffers, or -1. Its row has the slots [begin, end).
  FIELDGRAD_INLINE Index find(std::int32_t begin, std::int32_t end, int x) const {
    while (end - begin > 1) {
      const std::int32_t middle = begin + (end - begin) / 2;
      (columns[middle] <= x / wave_tile ? begin : end) = middle;
    }
    return begin < end && columns[begin] == x / wave_tile
               ? Index{begin - first} * wave_tile + x % wave_tile
               : -1;
  }
};

/// The points from `low` up to `high`. Along x both are multiples of a tile, or past the row's end.
struct WaveRange {
  int low[3], high[3];
};

/// The arrays of one step, for the first shot. `next` may be `before`.
template <class T>
struct WaveStep {
  const T *now, *before;
  T* next;
  const T* memory;
  T* next_memory;
  int index;
};

/// Some steps of several shots. Each step adds `fed` to the Laplacian, and puts the field that it
/// starts from into `heard`.
template <class T>
struct WaveRun {
  WaveLattice lattice;
  /// For each axis, from the centre outward: of the second difference, and from 1 of the slope on a
  /// face. A staggered cell has the slope's, and in the first the inverse spacing and from 1 the
  /// weights of its curvature.
  T weights[3][most_reach + 1], face_weights[3][most_reach + 1];
  /// Fields that are zero in the frame: (v dt / h)^2, or those of StaggeredMedium.
  const T* coefficients;
  const T* tables;
  /// For a staggered cell: each tile's kind; null, or for each component and axis a field that is
  /// one at smooth nodes and else zero; and room for each shot's fluxes.
  const std::uint8_t* kinds;
  const T* smooth;
  T* flux;
  Taps taps;
  const T* fed;
  T* heard;

  int shots, steps;
  /// The slabs of the first shot. Those of the next are two slabs further on.
  T *now, *before;
  /// The one of those two that holds the forward memory on points. No neighbour reads that, so it
  /// changes in place.
  T* lasting;
  /// As large as all slabs, for traversals that take several steps per pass on a GPU. May be null.
  T* spare;

  /// Null, or for each shot a range beyond which all has been zero. A CPU steps only near it, and
  /// widens it.
  WaveRange* reached;

  /// The transposed steps, on the adjoint field times its coefficient over its points' shares.
  bool adjoint;
  /// Null, or it holds the address of the first step in [step][shot][history_size]. Forward steps
  /// put their Laplacians there. Adjoint ones go down, and add them times their field to
  /// `gradient`, which is laid out as one step.
  T* const* history;
  T* gradient;
  Index history_size;
  /// A staggered cell may keep its forces so, and from there on its strains, unless it is negative.
  bool keeps_forces;
  Index strains_at;

  FIELDGRAD_INLINE WaveStep<T> step(int index) const {
    T* const own = index % 2 == 0 ? now : before;
    T* const other = index % 2 == 0 ? before : now;
    return {own, other, other, own, other, index};
  }

  FIELDGRAD_INLINE T* history_of(int index, int shot) const {
    return history == nullptr
               ? nullptr
               : *history + (Index{adjoint ? -index : index} * shots + shot) * history_size;
  }
};

/// The values at each distance along an axis. Lanes is as for AcousticCell.
template <class Lanes, int Axis, int Size>
FIELDGRAD_INLINE void read_line(const typename Lanes::Scalar* at, Index stride,
                                typename Lanes::Value (&line)[Size]) {
  if constexpr (Axis == 0) {
    Lanes::around(at, line);
  } else {
    FIELDGRAD_UNROLL
    for (int k = 0; k < Size; ++k) line[k] = Lanes::load(at + (k - Size / 2) * stride);
  }
}

/// Keeps a force, or correlates the adjoint field with the one that was kept.
template <class Lanes, bool Adjoint, class T, class V>
FIELDGRAD_INLINE void remember(T* history, T* gradient, V now, V force) {
  Lanes::prefetch(history);
  if constexpr (Adjoint) {
    Lanes::prefetch(gradient);
    Lanes::store(gradient, Lanes::load(gradient) + now * Lanes::load(history));
  } else {
    Lanes::store(history, force);
  }
}

/// Calls visitor<reach, adjoint>().
template <int... Reaches, class T, class Visitor>
void visit_reaches(const WaveRun<T>& run, const Visitor& visitor) {
  const auto with_reach = [&]<int R>() {
    if (run.lattice.reach != R) return;
    run.adjoint ? visitor.template operator()<R, true>() : visitor.template operator()<R, false>();
  };
  (with_reach.template operator()<Reaches>(), ...);
}

/// How many steps a GPU takes per pass over a plane: as many as its registers hold.
FIELDGRAD_INLINE constexpr int steps_per_pass(int reach, int bytes) {
  return bytes == 4 ? (reach <= 2 ? 4 : 2) : (reach <= 2 ? 2 : 1);
}

// These are defined and instantiated under instances/.
namespace cpu {
template <class T, int D>
void run_steps(const Device& device, const WaveRun<T>& run);
template <class T, int D, bool Elastic>
void run_staggered(const Device& device, const WaveRun<T>& run);
}  // namespace cpu

namespace cuda {
template <class T, int D>
void run_steps(const Device& device, const WaveRun<T>& run);
template <class T, int D, bool Elastic>
void run_staggered(const Device& device, const WaveRun<T>& run);
}  // namespace cuda

}  // namespace fieldgrad
