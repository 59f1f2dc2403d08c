// The CPU traversal of an element kernel. A patch's buffer stays in the first-level cache.
#pragma once

#include "kernels/cpu/loops.hpp"
#include "kernels/mesh/pass.hpp"

namespace fieldgrad::cpu {

template <class Kernel>
FIELDGRAD_INLINE void run_patch(const MeshPass& pass, Index patch) {
  alignas(64) typename Kernel::Buffer buffer;
  double energies[Kernel::size];
  const Index first = patch * Kernel::size;
  const auto count = static_cast<int>(smaller<Index>(Kernel::size, pass.patches.elements - first));
  FIELDGRAD_INDEPENDENT
  for (int n = 0; n < count; ++n) energies[n] = Kernel::run(pass, first + n, n, buffer);
  if (!Kernel::scatters) return;
  for (Index partial = pass.patches.first_partial[patch];
       partial < pass.patches.first_partial[patch + 1]; ++partial)
    Kernel::sum_partial(pass, patch, partial, buffer);
  if (Kernel::sums)
    sum_in_lanes<double, 1>(
        0, count, [&](Index n) { return Sums<1>{{energies[n]}}; }, pass.energies + patch);
}

template <class Cell, class V>
void run_pass(const Device& device, const MeshPass& shared) {
  const CpuBackend& backend = backend_of(device);
  visit_kernel<Cell, V>(shared, [&]<class Kernel>() {
    in_blocks(backend, shared.patches.count, 8, [&](Index first, Index last) {
      const auto run = [&](auto) {
        const MeshPass pass = shared;
        for (Index patch = first; patch < last; ++patch) run_patch<Kernel>(pass, patch);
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
