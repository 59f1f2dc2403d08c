// Where a wave's fields lie in memory, and what one run of steps works on.
#pragma once

#include <cstdint>

#include "fieldgrad/kernels/device.hpp"
#include "kernels/portable.hpp"

namespace fieldgrad {

/// Rows are aligned to tiles of this many points, and have one in front as a frame.
inline constexpr int wave_tile = 16;
inline constexpr int most_reach = 4;

/// The absorbing layer's filters, at each point and on the face above it.
enum LayerTable { gain, decay, feed, face_gain, face_decay, face_feed, layer_tables };

/// Points count from the outside of the first layer.
struct WaveAxis {
  int points = 1;
  /// The grid's own are [first, last).
  int first = 0, last = 1;
  /// For each side: the sign of the image beyond it, or zero if it absorbs.
  int mirror[2] = {0, 0};
  /// Points in [low, high) keep no memory of this axis's layers.
  int low = 0, high = 1;
  /// Those in [plain_low, plain_high) have no image either.
  int plain_low = 0, plain_high = 1;
  Index stride = 0;
  /// Its memory on faces, within a slab. That on points is `memory_size` further on.
  Index memory_origin = 0, memory_size = 0, memory_stride[3] = {1, 0, 0};
  int table_origin = 0;

  FIELDGRAD_INLINE bool remembers(int i) const { return i < low || i >= high; }
  FIELDGRAD_INLINE bool is_plain(int i) const { return i >= plain_low && i < plain_high; }
  FIELDGRAD_INLINE int compact(int i) const { return i >= high ? i - (high - low) : i; }

  /// The share of a cell that a point stands for: a half on a rigid side, and none on a free one.
  FIELDGRAD_INLINE double share(int i) const {
    const int sign = i == 0 ? mirror[0] : i == points - 1 ? mirror[1] : 0;
    return sign == 0 ? 1 : sign > 0 ? 0.5 : 0;
  }
};

/// A *slab* is one time level: a field within a frame, and then the layers' memory.
struct WaveLattice {
  int dimension = 1;
  /// Half the stencil's order.
  int reach = 1;
  WaveAxis axes[3];
  Index origin = 0, field = 0, slab = 0;
  int table_pitch = 0;

  FIELDGRAD_INLINE Extents points() const {
    return {axes[0].points, axes[1].points, axes[2].points};
  }
  FIELDGRAD_INLINE Extents grid() const {
    return {axes[0].last - axes[0].first, axes[1].last - axes[1].first,
            axes[2].last - axes[2].first};
  }
  FIELDGRAD_INLINE Index rows() const { return Index{axes[1].points} * axes[2].points; }
  FIELDGRAD_INLINE Index at(int x, int y, int z) const {
    return origin + x + y * axes[1].stride + z * axes[2].stride;
  }
  FIELDGRAD_INLINE double share(int x, int y, int z) const {
    return axes[0].share(x) * axes[1].share(y) * axes[2].share(z);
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
  const std::int32_t* starts;   ///< The first slot of each row of each shot, and one more.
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
  /// face.
  T weights[3][most_reach + 1], face_weights[3][most_reach + 1];
  /// (v dt / h)^2 as a field, which is zero in the frame and on free sides.
  const T* courant;
  const T* tables;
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

  /// The transposed steps, on the adjoint field times `courant` over its points' shares.
  bool adjoint;
  /// Null, or it holds the address of the first step's field in [step][shot][field]. Forward steps
  /// put their Laplacians there. Adjoint ones go down, and add them times their field to
  /// `gradient`.
  T* const* history;
  T* gradient;

  FIELDGRAD_INLINE WaveStep<T> step(int index) const {
    T* const own = index % 2 == 0 ? now : before;
    T* const other = index % 2 == 0 ? before : now;
    return {own, other, other, own, other, index};
  }

  FIELDGRAD_INLINE T* history_of(int index, int shot) const {
    return history == nullptr
               ? nullptr
               : *history + (Index{adjoint ? -index : index} * shots + shot) * lattice.field;
  }
};

/// How many steps a GPU takes per pass over a plane: as many as its registers hold.
FIELDGRAD_INLINE constexpr int steps_per_pass(int reach, int bytes) {
  return bytes == 4 ? (reach <= 2 ? 4 : 2) : (reach <= 2 ? 2 : 1);
}

// Both are defined and instantiated under instances/.
namespace cpu {
template <class T, int D>
void run_steps(const Device& device, const WaveRun<T>& run);
}  // namespace cpu

namespace cuda {
template <class T, int D>
void run_steps(const Device& device, const WaveRun<T>& run);
}  // namespace cuda

}  // namespace fieldgrad
