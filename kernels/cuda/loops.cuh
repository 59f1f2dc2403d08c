// The GPU traversals behind kernels/loops.hpp, and the macros that give them an operation.
#pragma once

#include "kernels/cuda/backend.cuh"
#include "kernels/cuda/entry_points.hpp"

namespace fieldgrad::cuda {

inline constexpr int loop_warps = 8;
inline constexpr int loop_threads = 32 * loop_warps;

template <class Op>
__global__ void __launch_bounds__(loop_threads) each_index(Index count, const Op op) {
  const Index i = Index{blockIdx.x} * loop_threads + threadIdx.x;
  if (i < count) op(i);
}

// Threads run along a whole plane, not a row, so that short or odd rows leave no lanes idle.
template <class Op>
__global__ void __launch_bounds__(loop_threads, 1) each_point(Extents extents, const Op op) {
  const unsigned i = blockIdx.x * loop_threads + threadIdx.x;
  const auto y = static_cast<int>(i / extents.x);
  const auto x = static_cast<int>(i % extents.x);
  if (y >= extents.y) return;
  for (int z = blockIdx.y; z < extents.z; z += gridDim.y) op(x, y, z);
}

template <class Op>
__global__ void __launch_bounds__(loop_threads) each_term(Index count, const Op op, double* sums) {
  using Result = decltype(op(Index{}));
  Result total{};
  const Index step = Index{gridDim.x} * loop_threads;
  for (Index i = Index{blockIdx.x} * loop_threads + threadIdx.y * 32 + threadIdx.x; i < count;
       i += step) {
    const Result term = op(i);
    FIELDGRAD_UNROLL
    for (int n = 0; n < Result::count; ++n) total.value[n] += term.value[n];
  }
  FIELDGRAD_UNROLL
  for (int n = 0; n < Result::count; ++n) {
    store_block_sum<loop_warps>(total.value[n], sums + n * gridDim.x + blockIdx.x);
  }
}

template <class Op>
void for_each(const Device& device, Index count, const Op& op) {
  if (count == 0) return;
  const dim3 blocks(divide_up<Index>(count, loop_threads));
  backend_of(device).launch(each_index<Op>, blocks, dim3(loop_threads), count, op);
}

template <class Op>
void for_each(const Device& device, Extents extents, const Op& op) {
  if (extents.count() == 0) return;
  const dim3 blocks(divide_up<Index>(extents.plane(), loop_threads), smaller(extents.z, 65535));
  backend_of(device).launch(each_point<Op>, blocks, dim3(loop_threads), extents, op);
}

template <class Op>
void reduce(const Device& device, Index count, const Op& op, double* totals) {
  const CudaBackend& backend = backend_of(device);
  const auto blocks = static_cast<int>(
      smaller<Index>(count / loop_threads + 1, Index{16} * backend.multiprocessors()));
  backend.launch(each_term<Op>, dim3(blocks), dim3(32, loop_warps), count, op, backend.partials());
  backend.add_partials(blocks, decltype(op(Index{}))::count, totals);
}

}  // namespace fieldgrad::cuda

#define FIELDGRAD_FOR_EACH_INDEX(...) \
  template void cuda::for_each(const Device&, Index, const __VA_ARGS__&)
#define FIELDGRAD_FOR_EACH_POINT(...) \
  template void cuda::for_each(const Device&, Extents, const __VA_ARGS__&)
#define FIELDGRAD_REDUCE(...) \
  template void cuda::reduce(const Device&, Index, const __VA_ARGS__&, double*)
