// The staggered cells on the CPU.
#pragma once

#include "kernels/wave/staggered.hpp"
#include "kernels/wave/sweep_cpu.hpp"

namespace fieldgrad::cpu {

template <class T, int D, int R, bool Elastic, bool Adjoint, bool Moves>
void step_stage(const CpuBackend& backend, const WaveRun<T>& shared, int index, int shot,
                WaveBox box) {
  vectorised(backend, [&](auto width) {
    using Lanes = WaveLanes<T, width(), D>;
    const WaveRun<T> run = shared;  // A local copy, which no store can alias.
    const WaveStep<T> step{run.now, nullptr, run.now, nullptr, nullptr, index};
    // A second copy of the cell pays for its code only where speed is sought.
    constexpr bool specialised = sizeof(T) == 4 && width() > 16 && D > 1;
    for (int y = box.y0; y < box.y1; ++y) {
      const StaggeredRow<T> row(run, step, shot, y, box.z);
      bool tapped = false;
      for (int c = 0; Moves && c < (Elastic ? D : 1); ++c) tapped |= row.is_tapped(run, c);
      const auto update = [&]<bool Plain>(int x) {
        using Cell = StaggeredCell<Lanes, D, R, Elastic, Adjoint, Plain>;
        if constexpr (Moves) {
          Cell::move(run, row, x, !Plain && tapped);
        } else {
          Cell::take_fluxes(run, row, x);
        }
      };
      for (int x = box.x0; x < box.x1;) {
        if constexpr (specialised) {
          for (; !tapped && x < box.x1 && row.kinds[x / wave_tile] == 0; x += Lanes::count)
            update.template operator()<true>(x);
          if (x >= box.x1) break;
        }
        update.template operator()<false>(x);
        x += Lanes::count;
      }
    }
  });
}

template <class T, int D, bool Elastic>
void run_staggered(const Device& device, const WaveRun<T>& run) {
  const CpuBackend& backend = backend_of(device);
  const WaveTiling tiling = D == 1   ? WaveTiling{1, run.lattice.axes[0].points, 1}
                            : D == 2 ? WaveTiling{8, 1024, 4}
                                     : WaveTiling{2, 16, 1};
  visit_staggered(run, [&]<int R, bool Adjoint>() {
    sweep_shots(backend, run.lattice, tiling, run.shots, 2 * run.steps,
                [&](int stage, int shot, const WaveBox& box) {
                  (stage % 2 == 0 ? step_stage<T, D, R, Elastic, Adjoint, false>
                                  : step_stage<T, D, R, Elastic, Adjoint, true>)(backend, run,
                                                                                 stage / 2, shot,
                                                                                 box);
                });
  });
}

}  // namespace fieldgrad::cpu
