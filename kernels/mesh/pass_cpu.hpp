// The CPU traversal of an element kernel. A patch's buffer stays in the first-level cache.
#pragma once

#include <array>
#include <bit>

#include "kernels/cpu/loops.hpp"
#include "kernels/mesh/pass.hpp"

namespace fieldgrad::cpu {

// Lanes past the last element repeat it.
template <class Kernel, int Lanes>
FIELDGRAD_INLINE void run_lanes(const MeshPass& pass, Index first, int place,
                                typename Kernel::Buffer& buffer, double* energies) {
  using W = Vector<double, Lanes>;
  typename Kernel::template Inputs<std::array<double, Lanes>> gathered;
  W forces[Kernel::rows][Kernel::corners];
  for (int lane = 0; lane < Lanes; ++lane)
    Kernel::gather(pass, smaller(first + place + lane, pass.patches.elements - 1), gathered,
                   [lane](auto& entry, double value) { entry[lane] = value; });
  const auto in = std::bit_cast<typename Kernel::template Inputs<W>>(gathered);
  store(energies + place, in.energy(pass.rule, forces));
  for (int row = 0; row < Kernel::rows; ++row) {
    for (int a = 0; a < Kernel::corners; ++a)
      store(&buffer[row][a * Kernel::size + place], forces[row][a]);
  }
}

template <class Kernel, int Lanes>
FIELDGRAD_INLINE void run_patch(const MeshPass& pass, Index patch) {
  alignas(64) typename Kernel::Buffer buffer;
  double energies[Kernel::size];
  const Index first = patch * Kernel::size;
  const auto count = static_cast<int>(smaller<Index>(Kernel::size, pass.patches.elements - first));
  if constexpr (Kernel::by_lanes) {
    for (int n = 0; n < count; n += Lanes)
      run_lanes<Kernel, Lanes>(pass, first, n, buffer, energies);
  } else {
    FIELDGRAD_INDEPENDENT
    for (int n = 0; n < count; ++n) energies[n] = Kernel::run(pass, first + n, n, buffer);
  }
  if (!Kernel::scatters) return;
  for (Index partial = pass.patches.first_partial[patch];
       partial < pass.patches.first_partial[patch + 1]; ++partial)
    Kernel::sum_partial(pass, patch, partial, buffer);
  if (Kernel::sums)
    sum_in_lanes<double, 1>(
        0, count, [&](Index n) { return Sums<1>{{energies[n]}}; }, pass.energies + patch);
}

template <class Cell, class V>
void run_pass(const Device& device, const MeshPass& pass) {
  const CpuBackend& backend = backend_of(device);
  visit_kernel<Cell, V>(pass, [&]<class Kernel>() {
    in_blocks(backend, pass.patches.count, 8, [&](Index first, Index last) {
      const auto run = [&](auto width) {
        const MeshPass own = pass;
        for (Index patch = first; patch < last; ++patch) run_patch<Kernel, width() / 8>(own, patch);
      };
      if constexpr (Kernel::tuned) {
        vectorised(backend, run);
      } else {
        with_baseline(run);
      }
    });
  });
}

}  // namespace fieldgrad::cpu
