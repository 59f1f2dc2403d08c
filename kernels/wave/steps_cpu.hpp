// The CPU traversal of a wave cell. It takes several steps per pass, in tiles that lean back by the
// stencil's reach with each step, so that a tile's fields stay in the cache.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "kernels/cpu/parallel.hpp"
#include "kernels/wave/cell.hpp"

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

template <class T, int Bytes, int D>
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
    FIELDGRAD_UNROLL
    for (int k = 0; k < Size; ++k) line[k] = load(at + k - Size / 2);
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

template <int D>
WaveTiling tiling_of(const WaveLattice& lattice) {
  if (D == 1) return {1, lattice.axes[0].points, 1};
  return D == 2 ? WaveTiling{8, 4096, 16} : WaveTiling{4, 32, 1};
}

struct WaveBox {
  int x0, x1, y0, y1, z;
};

/// Each zone has a loop of its own, which tests for nothing. Rows are whole, for the prefetcher.
template <class T, int D, int R, bool Adjoint, int Zone>
void step_zone(const CpuBackend& backend, const WaveRun<T>& shared, int index, int shot,
               WaveBox box) {
  vectorised(backend, [&](auto width) {
    using Lanes = WaveLanes<T, width(), D>;
    const WaveRun<T> run = shared;  // A local copy, which no store can alias.
    const WaveStep<T> step = run.step(index);
    const auto [x0, x1, y0, y1, z] = box;
    for (int y = y0; y < y1; ++y) {
      const WaveRow<T> row(run, step, shot, y, z);
      int x = x0;
      const auto until = [&]<int Own>(int end) {
        for (; x < end; x += Lanes::count)
          AcousticCell<Lanes, D, R, Adjoint, Own>::update(run, row, x);
      };
      if constexpr (Zone == any_zone) {
        until.template operator()<any_zone>(x1);
      } else {
        until.template operator()<Zone | 1>(smaller(x1, run.lattice.axes[0].plain_low));
        until.template operator()<Zone>(smaller(x1, run.lattice.axes[0].plain_high));
        until.template operator()<Zone | 1>(x1);
      }
    }
  });
}

template <class T, int D>
class WaveSweep {
 public:
  WaveSweep(const CpuBackend& backend, const WaveRun<T>& run)
      : tiling(tiling_of<D>(run.lattice)), backend_(backend), run_(run), lattice_(run.lattice) {
    visit_cell(run, [&]<int R, bool Adjoint>() {
      [&]<int... Zone>(std::integer_sequence<int, Zone...>) {
        ((zones_[2 * Zone] = step_zone<T, D, R, Adjoint, 2 * Zone>), ...);
      }(std::make_integer_sequence<int, 1 << (D - 1)>());
      zones_[any_zone] = step_zone<T, D, R, Adjoint, any_zone>;
    });
  }

  void operator()(const WavePass& pass) const {
    [[maybe_unused]] const FlushDenormals flush;
    const int reach = lattice_.reach, lean = D == 3 ? reach : wave_tile;
    const int width = lattice_.axes[D == 3 ? 1 : 0].points, lag = pass.steps - 1;
    for (int side = 0; side < width + lean * lag; side += tiling.width) {
      for (int front = pass.low; front < pass.high + (reach + pass.high_slope) * lag;
           front += tiling.depth) {
        for (int t = 0; t < pass.steps; ++t) {
          const int from = larger(side - lean * t, 0),
                    to = smaller(side + tiling.width - lean * t, width);
          const int first = larger(front - reach * t, pass.low + pass.low_slope * t),
                    last =
                        smaller(front + tiling.depth - reach * t, pass.high + pass.high_slope * t);
          if (D < 3) step_box(pass.first_step + t, pass.shot, {from, to, first, last, 0});
          for (int z = first; D == 3 && z < last; ++z)
            step_box(pass.first_step + t, pass.shot, {0, lattice_.axes[0].points, from, to, z});
        }
      }
    }
  }

  const WaveTiling tiling;

 private:
  int zone_of(int axis, int point) const {
    const WaveAxis& own = lattice_.axes[axis];
    if (own.is_plain(point)) return 0;
    const bool mirrored =
        (own.mirror[0] != 0 && point < own.plain_low) ||
        (own.mirror[1] != 0 && (point >= own.plain_high || own.plain_low == own.plain_high));
    return mirrored ? any_zone : 1 << axis;
  }

  void step_box(int index, int shot, const WaveBox& box) const {
    if (box.x0 >= box.x1) return;
    const WaveAxis& across = lattice_.axes[0];
    const std::int32_t* taps =
        run_.taps.starts + shot * lattice_.rows() + Index{box.z} * lattice_.axes[1].points;
    // Beyond these, points have images along x.
    const int low =
        zone_of(0, 0) == any_zone ? std::clamp(across.plain_low, box.x0, box.x1) : box.x0;
    const int high = across.mirror[1] != 0 ? std::clamp(across.plain_high, low, box.x1) : box.x1;
    const auto zone_of_row = [&](int y) {
      return taps[y] < taps[y + 1] ? any_zone : zone_of(1, y);
    };
    for (int y = box.y0, end = y; y < box.y1; y = end) {
      const int zone = zone_of_row(y);
      while (end < box.y1 && zone_of_row(end) == zone) ++end;
      const auto step = [&](int own, int from, int to) {
        if (from < to)
          zones_[smaller(own, any_zone)](backend_, run_, index, shot, {from, to, y, end, box.z});
      };
      step(any_zone, box.x0, low);
      step(zone | zone_of(2, box.z), low, high);
      step(any_zone, high, box.x1);
    }
  }

  const CpuBackend& backend_;
  const WaveRun<T>& run_;
  const WaveLattice& lattice_;
  std::array<void (*)(const CpuBackend&, const WaveRun<T>&, int, int, WaveBox), any_zone + 1>
      zones_{};
};

/// Each thread takes whole shots if they share out evenly. Otherwise shots are cut into bands,
/// which narrow with each step; the wedges between them follow.
template <class T, int D>
void run_steps(const Device& device, const WaveRun<T>& run) {
  const CpuBackend& backend = backend_of(device);
  const WaveSweep<T, D> sweep(backend, run);
  const WaveTiling& tiling = sweep.tiling;
  const int reach = run.lattice.reach, length = D == 1 ? 1 : run.lattice.axes[D - 1].points;
  const int bands = larger(1, smaller(backend.threads() / std::gcd(backend.threads(), run.shots),
                                      length / (2 * reach * (tiling.steps + 1))));
  if (bands == 1) {
    return in_blocks(backend, run.shots, 1, [&](Index shot, Index) {
      for (int t = 0; t < run.steps; t += tiling.steps)
        sweep({static_cast<int>(shot), t, smaller(tiling.steps, run.steps - t), 0, length, 0, 0});
    });
  }
  const auto border = [&](Index band) { return static_cast<int>(band * length / bands); };
  for (int t = 0; t < run.steps; t += tiling.steps) {
    const int steps = smaller(tiling.steps, run.steps - t);
    in_blocks(backend, Index{run.shots} * bands, 1, [&](Index item, Index) {
      const Index band = item % bands;
      sweep({static_cast<int>(item / bands), t, steps, border(band), border(band + 1),
             band > 0 ? reach : 0, band + 1 < bands ? -reach : 0});
    });
    in_blocks(backend, steps > 1 ? Index{run.shots} * (bands - 1) : 0, 1, [&](Index item, Index) {
      const int at = border(item % (bands - 1) + 1);
      sweep({static_cast<int>(item / (bands - 1)), t, steps, at, at, -reach, reach});
    });
  }
}

}  // namespace fieldgrad::cpu
