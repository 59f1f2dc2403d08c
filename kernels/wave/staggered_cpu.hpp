// The staggered cells on the CPU.
#pragma once

#include "kernels/wave/staggered.hpp"
#include "kernels/wave/sweep_cpu.hpp"

namespace fieldgrad::cpu {

template <class T, int D, int R, bool Elastic, bool Adjoint, bool Moves>
void step_stage(const CpuBackend& backend, const WaveRun<T>& shared, int index, int shot,
                WaveBox box) {
  vectorised(backend, [&](auto width) {
    using Lanes = WaveLanes<T, width(), D, true>;
    const WaveRun<T> run = shared;  // A local copy, which no store can alias.
    const WaveStep<T> step{run.now, nullptr, run.now, nullptr, nullptr, index};
    // Further copies of the cell pay for their code only where speed is sought.
    constexpr int fast_kinds = sizeof(T) == 8 || width() == 16 || D == 1 ? 0
                               : D == 2 && R <= 2                        ? 3
                                                                         : 1;
    for (int y = box.y0; y < box.y1; ++y) {
      const StaggeredRow<T> row(run, step, shot, y, box.z);
      bool tapped = false;
      for (int c = 0; Moves && c < (Elastic ? D : 1); ++c) tapped |= row.is_tapped(run, c);
      for (int x = box.x0, end = x; x < box.x1; x = end) {
        const int kind = row.kinds[x / wave_tile];
        do end += wave_tile;
        while (end < box.x1 && row.kinds[end / wave_tile] == kind);
        const auto update = [&]<int Kind>() {
          using Cell = StaggeredCell<Lanes, D, R, Elastic, Adjoint, Kind>;
          for (const int last = smaller(end, box.x1); x < last; x += Lanes::count) {
            if constexpr (Moves) {
              Cell::move(run, row, x, Kind < 0 && tapped);
            } else {
              Cell::take_fluxes(run, row, x);
            }
          }
        };
        if (tapped || kind >= fast_kinds) {
          update.template operator()<-1>();
        } else if constexpr (fast_kinds > 1) {
          kind == 0   ? update.template operator()<0>()
          : kind == 1 ? update.template operator()<1>()
                      : update.template operator()<2>();
        } else if constexpr (fast_kinds > 0) {
          update.template operator()<0>();
        }
      }
    }
  });
}

template <class T, int D, bool Elastic>
void run_staggered(const Device& device, const WaveRun<T>& run) {
  const CpuBackend& backend = backend_of(device);
  const WaveTiling tiling = D == 1   ? WaveTiling{1, run.lattice.axes[0].points, 1}
                            : D == 2 ? WaveTiling{4, 1024, 16}
                                     : WaveTiling{2, 16, 1};
  visit_staggered(run, [&]<int R, bool Adjoint>() {
    sweep_shots(backend, run, tiling, 2 * run.steps, [&](int stage, int shot, const WaveBox& box) {
      (stage % 2 == 0
           ? step_stage<T, D, R, Elastic, Adjoint, false>
           : step_stage<T, D, R, Elastic, Adjoint, true>)(backend, run, stage / 2, shot, box);
    });
  });
}

}  // namespace fieldgrad::cpu
