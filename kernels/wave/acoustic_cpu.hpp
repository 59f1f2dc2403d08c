// The acoustic cell on the CPU.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/wave/acoustic.hpp"
#include "kernels/wave/sweep_cpu.hpp"

namespace fieldgrad::cpu {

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
class Zones {
 public:
  Zones(const CpuBackend& backend, const WaveRun<T>& run)
      : backend_(backend), run_(run), lattice_(run.lattice) {
    visit_cell(run, [&]<int R, bool Adjoint>() {
      [&]<int... Zone>(std::integer_sequence<int, Zone...>) {
        ((zones_[2 * Zone] = step_zone<T, D, R, Adjoint, 2 * Zone>), ...);
      }(std::make_integer_sequence<int, 1 << (D - 1)>());
      zones_[any_zone] = step_zone<T, D, R, Adjoint, any_zone>;
    });
  }

  void operator()(int index, int shot, const WaveBox& box) const {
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

 private:
  int zone_of(int axis, int point) const {
    const WaveAxis& own = lattice_.axes[axis];
    if (own.is_plain(point)) return 0;
    const bool mirrored =
        (own.mirror[0] != 0 && point < own.plain_low) ||
        (own.mirror[1] != 0 && (point >= own.plain_high || own.plain_low == own.plain_high));
    return mirrored ? any_zone : 1 << axis;
  }

  const CpuBackend& backend_;
  const WaveRun<T>& run_;
  const WaveLattice& lattice_;
  std::array<void (*)(const CpuBackend&, const WaveRun<T>&, int, int, WaveBox), any_zone + 1>
      zones_{};
};

template <class T, int D>
void run_steps(const Device& device, const WaveRun<T>& run) {
  const WaveTiling tiling = D == 1   ? WaveTiling{1, run.lattice.axes[0].points, 1}
                            : D == 2 ? WaveTiling{8, 4096, 16}
                                     : WaveTiling{4, 32, 1};
  sweep_shots(backend_of(device), run, tiling, run.steps, Zones<T, D>(backend_of(device), run));
}

}  // namespace fieldgrad::cpu
