#include <utility>

#include "bench/measure.hpp"
#include "fenn/supported_body.hpp"
#include "kernels/dot.hpp"
#include "kernels/loops.hpp"
#include "kernels/vector_ops.hpp"
#include "kernels/voxel/level_ops.hpp"

namespace fieldgrad::bench {

// The first steps remove most of the energy, and their rounding would swamp its sixth digit.
constexpr int resetting_iteration = 100;
constexpr int most_iterations = 5000;

Figures measure_jacobi(const Device& device, const Problem& problem, double exact) {
  const VoxelModel model(problem, Geometry(problem), false, device.host());
  SupportedBody body(device, model);
  VoxelSystem& system = body.system();
  const Array<double> u = body.prescribed();
  const Index size = u.size();
  const Array<double> r(device, size);
  const Array<double> q(device, size);
  const Array<float> b(device, size);
  const Array<float> z(device, size);
  const auto p = Array<float>::zeros(device, size);
  // For heat on cubic cells the multigrid's diagonal is the true one, times a constant.
  const Relaxation jacobi{.u = nullptr,
                          .previous = nullptr,
                          .b = b.data(),
                          .diagonal = system.multigrid().diagonal().data(),
                          .springs = nullptr,
                          .out = z.data(),
                          .weight = 1};
  double energy = system.residual(u.data(), r.data(), r.data()).energy;
  for_each(device, size, Narrow{r.data(), 1, b.data()});

  device.synchronize();
  const auto start = std::chrono::steady_clock::now();
  int iterations = 0;
  for (double rz = INFINITY, step = 0; energy > exact * (1 + 1e-6) && iterations < most_iterations;
       ++iterations) {
    for_each(device, size, RelaxFromZero<1, false>{jacobi, size});
    const double next = dot(device, b, z);
    reduce(device, size, NextDirection{z.data(), step, next / rz, u.data(), p.data()});
    rz = next;
    step = rz / system.multiply(p.data(), q.data());
    for_each(device, size, NextResidual{q.data(), step, 1, r.data(), b.data()});
    energy -= step * rz;
    if (iterations != resetting_iteration) continue;
    reduce(device, size, TakeStep{p.data(), std::exchange(step, 0), u.data()});
    energy = system.residual(u.data(), q.data(), q.data()).energy;
  }
  device.synchronize();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {{"seconds", elapsed.count()}, {"iterations", iterations}, {"answer", energy}};
}

}  // namespace fieldgrad::bench
