#include "kernels/cuda/backend.cuh"

#include <cstdint>
#include <utility>

#include "fieldgrad/error.hpp"

namespace fieldgrad {
namespace cuda {
namespace {

constexpr int adding_warps = 16;

// Block n adds up the partials of sum n.
__global__ void add_partials_kernel(const double* partials, int count, double* totals) {
  double sum = 0;
  for (int i = threadIdx.y * 32 + threadIdx.x; i < count; i += 32 * adding_warps) {
    sum += partials[blockIdx.x * count + i];
  }
  store_block_sum<adding_warps>(sum, totals + blockIdx.x);
}

void require_gpu(int index) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw ResourceError("no NVIDIA driver for CUDA " + std::to_string(CUDART_VERSION / 1000) +
                        " is installed");
  }
  if (status != cudaSuccess) throw ResourceError(cudaGetErrorString(status));
  if (index < 0 || index >= count) {
    throw ResourceError("there is no GPU " + std::to_string(index) + " among " +
                        std::to_string(count));
  }
  cudaFuncAttributes attributes{};
  cudaError_t usable = cudaSetDevice(index);
  if (usable == cudaSuccess) usable = cudaFuncGetAttributes(&attributes, add_partials_kernel);
  if (usable != cudaSuccess) {
    cudaGetLastError();
    throw ResourceError(std::string("the GPU cannot run this build (") +
                        cudaGetErrorString(usable) + "); see CMAKE_CUDA_ARCHITECTURES");
  }
}

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears it, so that the caller's own CUDA code does not inherit it.
  const std::string message = std::string("CUDA: ") + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw ResourceError(message);
  throw Error(message);
}

CudaBackend::CudaBackend(CudaOptions options) : index_(options.index) {
  require_gpu(index_);
  check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, index_));
  check(cudaStreamCreateWithFlags(&own_stream_, cudaStreamNonBlocking));
  stream_ = options.stream != nullptr ? static_cast<cudaStream_t>(options.stream) : own_stream_;

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = index_;
  check(cudaMemPoolCreate(&pool_, &properties));
  std::uint64_t keep = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep));

  void* memory = nullptr;
  check(cudaMallocFromPoolAsync(&memory, max_partials * sizeof(double), pool_, stream_));
  partials_ = static_cast<double*>(memory);
}

CudaBackend::~CudaBackend() {
  cudaFreeAsync(partials_, stream_);
  cudaStreamSynchronize(stream_);
  libraries_.clear();  // Their handles name the stream.
  cudaMemPoolDestroy(pool_);
  cudaStreamDestroy(own_stream_);
}

cudaStream_t CudaBackend::stream() const {
  check(cudaSetDevice(index_));
  return stream_;
}

void CudaBackend::add_partials(int blocks, int sums, double* totals) const {
  launch(add_partials_kernel, dim3(sums), dim3(32, adding_warps), partials_, blocks, totals);
}

std::string CudaBackend::name() const {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index_));
  return properties.name;
}

std::size_t CudaBackend::available_bytes() const {
  std::size_t free = 0;
  std::size_t total = 0;
  std::uint64_t reserved = 0;
  std::uint64_t used = 0;
  check(cudaStreamSynchronize(stream()));
  check(cudaMemGetInfo(&free, &total));
  check(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrReservedMemCurrent, &reserved));
  check(cudaMemPoolGetAttribute(pool_, cudaMemPoolAttrUsedMemCurrent, &used));
  return free + reserved - used;
}

void CudaBackend::copy(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()));
  synchronize();
}

void CudaBackend::copy_within(void* to, const void* from, std::size_t bytes) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream()));
}

void CudaBackend::zero(void* memory, std::size_t bytes) {
  check(cudaMemsetAsync(memory, 0, bytes, stream()));
}

void CudaBackend::synchronize() { check(cudaStreamSynchronize(stream())); }

std::function<void()> CudaBackend::record(std::function<void()> work) {
  cudaGraph_t graph = nullptr;
  check(cudaSetDevice(index_));
  check(cudaStreamBeginCapture(own_stream_, cudaStreamCaptureModeRelaxed));
  cudaStream_t usual = std::exchange(stream_, own_stream_);
  try {
    work();
  } catch (...) {
    stream_ = usual;
    if (cudaStreamEndCapture(own_stream_, &graph) == cudaSuccess) cudaGraphDestroy(graph);
    throw;
  }
  stream_ = usual;
  check(cudaStreamEndCapture(own_stream_, &graph));

  cudaGraphExec_t instance = nullptr;
  const cudaError_t status = cudaGraphInstantiateWithFlags(&instance, graph, 0);
  cudaGraphDestroy(graph);
  check(status);
  const std::shared_ptr<std::remove_pointer_t<cudaGraphExec_t>> replay(instance,
                                                                       cudaGraphExecDestroy);
  return
      [this, keep = shared_from_this(), replay] { check(cudaGraphLaunch(replay.get(), stream())); };
}

void CudaBackend::trim() {
  synchronize();
  check(cudaMemPoolTrimTo(pool_, 0));
}

std::shared_ptr<void> CudaBackend::take(std::size_t bytes, std::size_t /*room*/) {
  void* memory = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_, stream());
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw ResourceError("an array needs " + describe_bytes(static_cast<double>(bytes)) +
                        ", but the GPU has only " +
                        describe_bytes(static_cast<double>(available_bytes())) + " free");
  }
  check(status);
  return {memory, [stream = stream_](void* block) { cudaFreeAsync(block, stream); }};
}

}  // namespace cuda

int count_gpus() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::shared_ptr<Backend> make_cuda_backend(CudaOptions options) {
  return std::make_shared<cuda::CudaBackend>(options);
}

}  // namespace fieldgrad
