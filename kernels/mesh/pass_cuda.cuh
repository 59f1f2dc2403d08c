// The GPU traversal of an element kernel: a block for each patch, with its buffer in shared memory.
#pragma once

#include "kernels/cuda/backend.cuh"
#include "kernels/mesh/pass.hpp"

namespace fieldgrad::cuda {

template <class Kernel>
__global__ void __launch_bounds__(Kernel::size, 1) each_patch(const MeshPass pass) {
  __shared__ typename Kernel::Buffer buffer;
  const Index patch = blockIdx.x;
  const auto place = static_cast<int>(threadIdx.y * 32 + threadIdx.x);
  const Index element = patch * Kernel::size + place;
  const double energy =
      element < pass.patches.elements ? Kernel::run(pass, element, place, buffer) : 0;
  if constexpr (Kernel::scatters) {
    __syncthreads();
    for (Index partial = pass.patches.first_partial[patch] + place;
         partial < pass.patches.first_partial[patch + 1]; partial += Kernel::size)
      Kernel::sum_partial(pass, patch, partial, buffer);
  }
  if constexpr (Kernel::sums) store_block_sum<Kernel::size / 32>(energy, pass.energies + patch);
}

template <class Cell, class V>
void run_pass(const Device& device, const MeshPass& pass) {
  visit_kernel<Cell, V>(pass, [&]<class Kernel>() {
    backend_of(device).launch(each_patch<Kernel>, dim3(pass.patches.count),
                              dim3(32, Kernel::size / 32), pass);
  });
}

}  // namespace fieldgrad::cuda
