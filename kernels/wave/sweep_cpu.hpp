// The CPU traversal of a wave cell. It takes several steps per pass, in tiles that lean back by the
// stencil's reach with each step, so that a tile's fields stay in the cache.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "kernels/cpu/parallel.hpp"
#include "kernels/wave/reached_cpu.hpp"

namespace fieldgrad::cpu {

/// Ahead of a wavefront the field passes through the denormal numbers, which are slow.
class FlushDenormals {
#ifdef __x86_64__
 public:
  FlushDenormals() { _mm_setcsr(saved_ | 0x8040U); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { _mm_setcsr(saved_); }

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

inline constexpr int prefetch_bytes = 768;

/// With `Shifts`, AVX-512 takes neighbours from whole vectors, as each load between two costs
/// double.
template <class T, int Bytes, int D, bool Shifts = false>
struct WaveLanes {
  static constexpr int count = Bytes / sizeof(T);
  using Scalar = T;
  using Value = Vector<T, count>;

  FIELDGRAD_INLINE static Value load(const T* at) { return cpu::load<T, count>(at); }
  // In 3D a cell reads more streams than the hardware follows.
  FIELDGRAD_INLINE static void prefetch(const T* at) {
    if (D == 3) __builtin_prefetch(reinterpret_cast<const char*>(at) + prefetch_bytes);
  }
  FIELDGRAD_INLINE static void store(T* at, Value value) { cpu::store(at, value); }

  template <int Size>
  FIELDGRAD_INLINE static void around(const T* at, Value (&line)[Size]) {
    if constexpr (Shifts && Bytes == 64) {
      const Value whole[]{load(at - count), load(at), load(at + count)};
      [&]<int... K>(std::integer_sequence<int, K...>) {
        ((line[K] = shifted<(K - Size / 2 + count) % count>(
              whole[K < Size / 2 ? 0 : 1], whole[K < Size / 2 ? 1 : 2],
              std::make_integer_sequence<int, count>())),
         ...);
      }(std::make_integer_sequence<int, Size>());
    } else {
      FIELDGRAD_UNROLL
      for (int k = 0; k < Size; ++k) line[k] = load(at + k - Size / 2);
    }
  }

  template <int By, int... Lane>
  FIELDGRAD_INLINE static Value shifted(Value low, Value high,
                                        std::integer_sequence<int, Lane...> /*lanes*/) {
    return __builtin_shufflevector(low, high, (Lane + By)...);
  }
};

/// Some steps of one shot on [low, high) of the last axis. With each step, each end moves by its
/// slope.
struct WavePass {
  int shot, first_step, steps;
  int low, high, low_slope, high_slope;
};

struct WaveTiling {
  int steps;  ///< Per pass.
  int width;  ///< Along the last axis but one.
  int depth;  ///< Along the last axis, before the next step has its turn.
};

struct WaveBox {
  int x0, x1, y0, y1, z;
};

template <class Step>
void sweep(const WaveLattice& lattice, const WaveTiling& tiling, const WavePass& pass,
           const WaveRange& range, const Step& step) {
  [[maybe_unused]] const FlushDenormals flush;
  const bool volume = lattice.dimension == 3;
  const int reach = lattice.reach, lean = volume ? reach : wave_tile, across = volume ? 1 : 0,
            lag = pass.steps - 1;
  const int begin = range.low[across], end = range.high[across];
  for (int side = begin; side < end + lean * lag; side += tiling.width) {
    for (int front = pass.low; front < pass.high + (reach + pass.high_slope) * lag;
         front += tiling.depth) {
      for (int t = 0; t < pass.steps; ++t) {
        const int from = larger(side - lean * t, begin),
                  to = smaller(side + tiling.width - lean * t, end);
        const int first = std::max(
                      {front - reach * t, pass.low + pass.low_slope * t, range.low[across + 1]}),
                  last = std::min({front + tiling.depth - reach * t,
                                   pass.high + pass.high_slope * t, range.high[across + 1]});
        if (from >= to || first >= last) continue;
        if (!volume) step(pass.first_step + t, pass.shot, {from, to, first, last, 0});
        for (int z = first; volume && z < last; ++z)
          step(pass.first_step + t, pass.shot, {range.low[0], range.high[0], from, to, z});
      }
    }
  }
}

/// Calls step(index, shot, box) until each point has taken so many steps, or stages of steps.
/// Each thread takes whole shots if they share out evenly. Otherwise shots are cut into bands,
/// which narrow with each step; the wedges between them follow.
template <class T, class Step>
void sweep_shots(const CpuBackend& backend, const WaveRun<T>& run, const WaveTiling& tiling,
                 int count, const Step& step) {
  const WaveLattice& lattice = run.lattice;
  const int shots = run.shots;
  const auto take = [&](const WavePass& pass) {
    sweep(lattice, tiling, pass, range_of(run, pass.shot, tiling.steps), step);
  };
  const int reach = lattice.reach,
            length = lattice.dimension == 1 ? 1 : lattice.axes[lattice.dimension - 1].points;
  const int bands = larger(1, smaller(backend.threads() / std::gcd(backend.threads(), shots),
                                      length / (2 * reach * (tiling.steps + 1))));
  if (bands == 1) {
    return in_blocks(backend, shots, 1, [&](Index shot, Index) {
      for (int t = 0; t < count; t += tiling.steps) {
        take({static_cast<int>(shot), t, smaller(tiling.steps, count - t), 0, length, 0, 0});
        widen(run, static_cast<int>(shot), tiling.steps);
      }
    });
  }
  const auto border = [&](Index band) { return static_cast<int>(band * length / bands); };
  for (int t = 0; t < count; t += tiling.steps) {
    const int steps = smaller(tiling.steps, count - t);
    in_blocks(backend, Index{shots} * bands, 1, [&](Index item, Index) {
      const Index band = item % bands;
      take({static_cast<int>(item / bands), t, steps, border(band), border(band + 1),
            band > 0 ? reach : 0, band + 1 < bands ? -reach : 0});
    });
    in_blocks(backend, steps > 1 ? Index{shots} * (bands - 1) : 0, 1, [&](Index item, Index) {
      const int at = border(item % (bands - 1) + 1);
      take({static_cast<int>(item / (bands - 1)), t, steps, at, at, -reach, reach});
    });
    for (int shot = 0; shot < shots; ++shot) widen(run, shot, tiling.steps);
  }
}

}  // namespace fieldgrad::cpu
