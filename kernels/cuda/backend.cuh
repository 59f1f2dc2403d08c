#pragma once

#include <cuda_runtime.h>

#include <map>
#include <typeindex>

#include "kernels/backend.hpp"
#include "kernels/portable.hpp"

namespace fieldgrad::cuda {

/// Throws unless `status` is success.
void check(cudaError_t status);

class CudaBackend final : public Backend {
 public:
  /// How many partial sums one launch may leave.
  static constexpr int max_partials = 1 << 19;

  explicit CudaBackend(CudaOptions options);
  ~CudaBackend() override;

  int multiprocessors() const { return multiprocessors_; }

  /// Makes this GPU the thread's current one, and returns the stream to queue on.
  cudaStream_t stream() const;

  /// This GPU's one instance of a class that holds a library's handle, made on first use.
  template <class Library>
  const Library& library() const {
    check(cudaSetDevice(index_));
    std::shared_ptr<void>& instance = libraries_[typeid(Library)];
    if (!instance) instance = std::make_shared<Library>();
    return *static_cast<Library*>(instance.get());
  }

  template <class... Parameters>
  void launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads,
              std::type_identity_t<Parameters>... arguments) const {
    cudaLaunchConfig_t config{};
    config.gridDim = blocks;
    config.blockDim = threads;
    config.stream = stream();
    check(cudaLaunchKernelEx(&config, kernel, arguments...));
  }

  /// Where a kernel's blocks leave their sums: sum n of block b at [n * blocks + b].
  double* partials() const { return partials_; }
  void add_partials(int blocks, int sums, double* totals) const;

  bool is_cuda() const override { return true; }
  std::string name() const override;
  std::size_t available_bytes() const override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void copy_within(void* to, const void* from, std::size_t bytes) override;
  void zero(void* memory, std::size_t bytes) override;
  void synchronize() override;
  std::function<void()> record(std::function<void()> work) override;

 private:
  std::shared_ptr<void> take(std::size_t bytes, std::size_t room) override;
  void trim() override;

  int index_;
  int multiprocessors_ = 0;
  cudaStream_t own_stream_ = nullptr;  // Recording uses it, as a caller's may not be capturable.
  cudaStream_t stream_ = nullptr;
  cudaMemPool_t pool_ = nullptr;
  double* partials_ = nullptr;
  mutable std::map<std::type_index, std::shared_ptr<void>> libraries_;
};

inline const CudaBackend& backend_of(const Device& device) {
  return static_cast<const CudaBackend&>(device.backend());
}

/// Stores the sum of `value` over a block of 32 x Warps threads, added in a fixed order. Every
/// thread must call it.
template <int Warps>
__device__ __forceinline__ void store_block_sum(double value, double* to) {
  __shared__ double of_warp[Warps];
  FIELDGRAD_UNROLL
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_down_sync(~0U, value, offset);
  if (threadIdx.x == 0) of_warp[threadIdx.y] = value;
  __syncthreads();
  if (threadIdx.x == 0 && threadIdx.y == 0) {
    for (int warp = 1; warp < Warps; ++warp) value += of_warp[warp];
    *to = value;
  }
  __syncthreads();
}

}  // namespace fieldgrad::cuda
