// The acoustic cell on the GPU. A thread has four points along x.
#pragma once

#include "kernels/wave/acoustic.hpp"
#include "kernels/wave/pack.cuh"

namespace fieldgrad::cuda {

/// One step of a line or a plane, but for a hole. Another kernel owns the core.
template <class T, int D, int R, bool Adjoint>
__global__ void __launch_bounds__(plane_threads)
    step_around(const WaveRun<T> run, const WaveStep<T> step, const Window hole,
                const Window core) {
  using Cell = AcousticCell<Pack<T>, D, R, Adjoint>;
  // Shots alternate, so that they find the model in the cache.
  const auto shot = static_cast<int>(blockIdx.x % run.shots);
  const auto item = static_cast<int>(blockIdx.x / run.shots * plane_threads + threadIdx.x);
  int x = 0, y = 0;
  if (!hole.find_around(run.lattice, item, x, y)) return;
  Cell::update(run, {run, step, shot, y, 0}, x, !core.holds(x, y));
}

/// Several steps of a plane's core. A warp marches along y with each step's rows in registers, each
/// step R rows behind the last. Its outer lanes, and its first and last rows, only feed the others.
template <class T, int R, bool Adjoint, int Steps>
__global__ void __launch_bounds__(64) steps_within(const WaveRun<T> run, const WaveStep<T> step,
                                                   T* next_before, const Window core, int depth) {
  using Cell = AcousticCell<Pack<T>, 2, R, Adjoint>;
  using V = Pack<T>;
  constexpr int halo = 4 * divide_up(R * Steps, 4), width = 128 - 2 * halo;
  const WaveLattice& lattice = run.lattice;
  const int shot = static_cast<int>(blockIdx.x), lane = static_cast<int>(threadIdx.x);
  const int x =
      smaller(core.x0 + static_cast<int>(blockIdx.y) * width + 4 * lane - halo, core.x1 + halo - 4);
  const int y0 = core.y0 + static_cast<int>(blockIdx.z * 2 + threadIdx.y) * depth,
            y1 = smaller(y0 + depth, core.y1);
  if (y0 >= y1) return;
  const bool writes = 4 * lane >= halo && 4 * lane < 128 - halo && x < core.x1;
  const Index slabs = 2 * lattice.slab * shot + lattice.at(x, 0, 0), pitch = lattice.axes[1].stride;
  const std::int32_t* taps = run.taps.starts + shot * lattice.rows();
  const bool tapped = taps[y0 - R * Steps] < taps[y1 + R * Steps];
  T* const history = run.history_of(step.index, shot);

  V rows[Steps][2 * R + 1] = {};
  V ahead = V::load(step.now + slabs + (y0 - R * Steps) * pitch), ahead_before{};
  for (int turn = y0 - R * Steps; turn < y1 + R * Steps; turn += 2 * R + 1) {
    // After so many rows each register is back in its place.
    FIELDGRAD_UNROLL
    for (int n = 0; n <= 2 * R; ++n) {
      const int front = turn + n;
      if (front >= y1 + R * Steps) break;
      V newest = ahead, older = ahead_before;
      ahead = V::load(step.now + slabs + (front + 1) * pitch);
      ahead_before = V::load(step.before + slabs + (front + 1 - R) * pitch);
      FIELDGRAD_UNROLL
      for (int t = 0; t < Steps; ++t) {
        FIELDGRAD_UNROLL
        for (int k = 0; k <= 2 * R; ++k) rows[t][k] = k < 2 * R ? rows[t][k + 1] : newest;
        const V now = rows[t][R];
        const auto from_left = [&](int k) {
          return k + R >= 4 ? __shfl_up_sync(~0U, now[k], 1) : T{};
        };
        const auto from_right = [&](int k) {
          return k < R ? __shfl_down_sync(~0U, now[k], 1) : T{};
        };
        typename Cell::Line line;
        V::between({from_left(0), from_left(1), from_left(2), from_left(3)}, now,
                   {from_right(0), from_right(1), from_right(2), from_right(3)}, line);
        V sum = Cell::curvature(run.weights[0], line) + Cell::curvature(run.weights[1], rows[t]);

        const int y = larger(front - R * (t + 1), 0);
        const Index at = lattice.at(x, y, 0);
        const bool owns = writes && y >= y0 && y < y1;
        if (const Index tap = tapped ? run.taps.find(taps[y], taps[y + 1], x) : -1; tap >= 0) {
          const Index place = (step.index + t) * run.taps.per_step + tap;
          sum = sum + V::load(run.fed + place);
          if (owns) V::store(run.heard + place, now);
        }
        if (owns && history != nullptr)
          remember<V, Adjoint>(
              history + Index{Adjoint ? -t : t} * run.shots * run.history_size + at,
              Adjoint ? run.gradient + run.history_size * shot + at : nullptr, now, sum);
        newest = Cell::leapfrog(older, now, V::load(run.coefficients + at), sum);
        older = rows[t][0];
      }
      if (const int y = front - R * Steps; writes && y >= y0) {
        V::store(step.next + slabs + y * pitch, newest);
        V::store(next_before + slabs + y * pitch, rows[Steps - 1][R]);
      }
    }
  }
}

/// One step of a volume. A thread marches along z with its column in registers; its neighbours
/// along x and y come from the cache.
template <class T, int R, bool Adjoint>
__global__ void __launch_bounds__(128, sizeof(T) == 8 ? 1
                                       : Adjoint      ? 3
                                                      : 4)
    step_volume(const WaveRun<T> run, const WaveStep<T> step, int depth) {
  using Cell = AcousticCell<Pack<T>, 3, R, Adjoint>;
  const WaveLattice& lattice = run.lattice;
  const auto shot = static_cast<int>(blockIdx.x % run.shots);
  const auto x = static_cast<int>(4 * (blockIdx.x / run.shots * 8 + threadIdx.x));
  const auto y = static_cast<int>(blockIdx.y * 16 + threadIdx.y),
             z0 = static_cast<int>(blockIdx.z * depth);
  if (x >= lattice.axes[0].points || y >= lattice.axes[1].points) return;
  const Index plane = lattice.axes[2].stride;
  const T* front = step.now + 2 * lattice.slab * shot + lattice.at(x, y, z0 - R);
  typename Cell::Line column;
  FIELDGRAD_UNROLL
  for (int k = 1; k <= 2 * R; ++k, front += plane) column[k] = Pack<T>::load(front);
  const int z1 = smaller(z0 + depth, lattice.axes[2].points);
  FIELDGRAD_ROLLED
  for (int z = z0; z < z1; ++z, front += plane) {
    FIELDGRAD_UNROLL
    for (int k = 0; k <= 2 * R; ++k) column[k] = k < 2 * R ? column[k + 1] : Pack<T>::load(front);
    if constexpr (Adjoint && sizeof(T) == 8) {
      // There are too few registers for the column too.
      Cell::update(run, {run, step, shot, y, z}, x);
    } else {
      Cell::update(run, {run, step, shot, y, z}, x, column);
    }
  }
}

template <class T, int D, int R, bool Adjoint>
class WaveLauncher {
 public:
  WaveLauncher(const Device& device, const WaveRun<T>& run)
      : backend_(backend_of(device)), run_(run), points_(run.lattice.points()) {}

  void launch() const {
    int done = 0;
    if constexpr (D == 2 && (fused > 1)) {
      const Window core = Window::plain(run_.lattice).shrunk(R * fused);
      const bool fuses = run_.spare != nullptr && !core.shrunk(R * fused).empty();
      for (; fuses && done + 2 * fused <= run_.steps; done += 2 * fused) {
        T* const spare_before = run_.spare + run_.lattice.slab;
        pass(done, core, run_.now, run_.before, run_.spare, spare_before);
        pass(done + fused, core, run_.spare, spare_before, run_.now, run_.before);
      }
    }
    for (; done < run_.steps; ++done) single(run_.step(done), {}, {});
  }

 private:
  static constexpr int fused = steps_per_pass(R, sizeof(T));

  // The longest march that still leaves each multiprocessor so many.
  int depth_for(int length, Index marches, int each, int shortest, int longest) const {
    const Index cuts = divide_up(Index{each} * backend_.multiprocessors(), marches);
    const int depth =
        larger(shortest, smaller(longest, static_cast<int>(divide_up<Index>(length, cuts))));
    return divide_up(length, divide_up(length, depth));
  }

  void single(const WaveStep<T>& step, const Window& hole, const Window& core) const {
    if constexpr (D == 3) {
      const int across = divide_up(points_.x, 32) * run_.shots, along = divide_up(points_.y, 16);
      const int depth = depth_for(points_.z, Index{across} * along, 16, 2 * R, 40);
      backend_.launch(step_volume<T, R, Adjoint>, dim3(across, along, divide_up(points_.z, depth)),
                      dim3(8, 16), run_, step, depth);
    } else {
      backend_.launch(step_around<T, D, R, Adjoint>,
                      dim3(hole.blocks_around(run_.lattice) * run_.shots), dim3(plane_threads),
                      run_, step, hole, core);
    }
  }

  // The rim takes single steps, and reaches into the core as far as its later steps need. The core
  // then overwrites that.
  void pass(int first, const Window& core, const T* now, const T* before, T* next,
            T* next_before) const {
    WaveStep<T> step{};
    for (int t = 0; t < fused; ++t) {
      const WaveStep<T> own = run_.step(first + t);
      step = {t == 0 ? now : step.next,
              t == 0 ? before : step.now,
              t % 2 == 0 ? next_before : next,
              own.memory,
              own.next_memory,
              own.index};
      single(step, core.shrunk(R * (fused - 1 - t)), core);
    }
    const int strips = divide_up(core.x1 - core.x0, 128 - 8 * divide_up(R * fused, 4)),
              height = core.y1 - core.y0;
    const int depth = depth_for(height, Index{strips} * run_.shots, 16, 2 * R * fused, 64);
    backend_.launch(steps_within<T, R, Adjoint, fused>,
                    dim3(run_.shots, strips, divide_up(height, 2 * depth)), dim3(32, 2), run_,
                    {now, before, next, nullptr, nullptr, first}, next_before, core, depth);
  }

  const CudaBackend& backend_;
  const WaveRun<T>& run_;
  Extents points_;
};

template <class T, int D>
void run_steps(const Device& device, const WaveRun<T>& run) {
  visit_cell(run,
             [&]<int R, bool Adjoint>() { WaveLauncher<T, D, R, Adjoint>(device, run).launch(); });
}

}  // namespace fieldgrad::cuda
