// The staggered cells on the GPU. A thread has four points along x.
#pragma once

#include "kernels/wave/pack.cuh"
#include "kernels/wave/staggered.hpp"

namespace fieldgrad::cuda {

/// One stage of a volume, or of a line or a plane but for a hole. Another kernel owns the core.
template <class T, int D, int R, bool Elastic, bool Adjoint, bool Moves>
__global__ void __launch_bounds__(plane_threads, 1)
    take_stage(const WaveRun<T> run, const WaveStep<T> step, const Window hole, const Window core) {
  using Cell = StaggeredCell<Pack<T>, D, R, Elastic, Adjoint>;
  const auto shot = static_cast<int>(blockIdx.x % run.shots),
             block = static_cast<int>(blockIdx.x / run.shots);
  int x = 0, y = 0, z = 0;
  if constexpr (D == 3) {
    x = 4 * (block * 8 + static_cast<int>(threadIdx.x));
    y = static_cast<int>(blockIdx.y * 4 + threadIdx.y);
    z = static_cast<int>(blockIdx.z * 4 + threadIdx.z);
    const Extents points = run.lattice.points();
    if (x >= points.x || y >= points.y || z >= points.z) return;
  } else if (!hole.find_around(run.lattice, block * plane_threads + static_cast<int>(threadIdx.x),
                               x, y)) {
    return;
  }
  if constexpr (Moves) {
    Cell::move(run, {run, step, shot, y, z}, x, true);
  } else {
    Cell::take_fluxes(run, {run, step, shot, y, z}, x, !core.holds(x, y));
  }
}

inline constexpr int tile_rows = 32, tile_warps = 8, tile_width = 120;

/// Both stages of a plane's core. A tile's fluxes never leave shared memory, which halves the
/// traffic. Its outer lanes and rows only feed the others.
template <int R, bool Elastic, bool Adjoint>
__global__ void __launch_bounds__(32 * tile_warps, 2)
    step_core(const WaveRun<float> run, const WaveStep<float> step, const Window core) {
  using Cell = StaggeredCell<Pack<float>, 2, R, Elastic, Adjoint, 0>;
  __shared__ Pack<float> fluxes[Cell::fluxes * tile_rows * 32];
  const auto shot = static_cast<int>(blockIdx.x), lane = static_cast<int>(threadIdx.x);
  const int x0 = core.x0 + static_cast<int>(blockIdx.y) * tile_width - 4, x = x0 + 4 * lane;
  const int y0 = core.y0 + static_cast<int>(blockIdx.z) * (tile_rows - 2 * R) - R;
  const auto row_of = [&](int n) {
    StaggeredRow<float> row(run, step, shot, y0 + n, 0);
    row.flux = reinterpret_cast<float*>(fluxes) + (128 * n - x0);
    row.flux_size = 128 * tile_rows;
    row.flux_pitch = 128;
    return row;
  };
  const auto owns = [&](int n) {
    return lane > 0 && lane < 31 && n >= R && n < tile_rows - R && core.holds(x, y0 + n);
  };
  for (auto n = static_cast<int>(threadIdx.y); n < tile_rows; n += tile_warps) {
    if (x < core.x1 + 4 && y0 + n < core.y1 + R) Cell::take_fluxes(run, row_of(n), x, owns(n));
  }
  __syncthreads();
  for (auto n = R + static_cast<int>(threadIdx.y); n < tile_rows; n += tile_warps) {
    if (owns(n)) Cell::move(run, row_of(n), x, true);
  }
}

template <class T, int D, int R, bool Elastic, bool Adjoint>
void launch_staggered(const CudaBackend& backend, const WaveRun<T>& run) {
  const Extents points = run.lattice.points();
  const auto stages = [&](const WaveStep<T>& step, const Window& core) {
    const auto launch = [&](auto* kernel, const Window& hole) {
      const dim3 blocks = D == 3 ? dim3(divide_up(points.x, 32) * run.shots, divide_up(points.y, 4),
                                        divide_up(points.z, 4))
                                 : dim3(hole.blocks_around(run.lattice) * run.shots);
      backend.launch(kernel, blocks, D == 3 ? dim3(8, 4, 4) : dim3(plane_threads), run, step, hole,
                     core);
    };
    launch(take_stage<T, D, R, Elastic, Adjoint, false>, core.empty() ? core : core.shrunk(R));
    launch(take_stage<T, D, R, Elastic, Adjoint, true>, core);
  };
  int done = 0;
  if constexpr (D == 2 && sizeof(T) == 4) {
    // Tiles read their neighbours' fields, so each step writes to the other of two.
    const Window core = Window::plain(run.lattice).shrunk(R);
    for (; run.spare != nullptr && !core.shrunk(R).empty() && done < run.steps / 2 * 2; ++done) {
      const WaveStep<T> step{done % 2 == 0 ? run.now : run.spare,
                             nullptr,
                             done % 2 == 0 ? run.spare : run.now,
                             nullptr,
                             nullptr,
                             done};
      stages(step, core);
      backend.launch(step_core<R, Elastic, Adjoint>,
                     dim3(run.shots, divide_up(core.x1 - core.x0, tile_width),
                          divide_up(core.y1 - core.y0, tile_rows - 2 * R)),
                     dim3(32, tile_warps), run, step, core);
    }
  }
  for (; done < run.steps; ++done) stages({run.now, nullptr, run.now, nullptr, nullptr, done}, {});
}

template <class T, int D, bool Elastic>
void run_staggered(const Device& device, const WaveRun<T>& run) {
  visit_staggered(run, [&]<int R, bool Adjoint>() {
    launch_staggered<T, D, R, Elastic, Adjoint>(backend_of(device), run);
  });
}

}  // namespace fieldgrad::cuda
