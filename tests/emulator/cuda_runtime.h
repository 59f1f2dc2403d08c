// Stands in for the CUDA runtime, so that the project's .cu files compile as plain C++ and run,
// unchanged and with their real launch geometry, where there is no GPU. It has only what they use.
//
// It is stricter than a GPU: device memory is unreadable outside kernels and copies, starts as NaN,
// and is fenced for AddressSanitizer; a barrier that not all threads reach is fatal.
#pragma once

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the names are CUDA's.
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>

#define CUDART_VERSION 13000
#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static  // Blocks run one after another.

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned along_x = 1, unsigned along_y = 1, unsigned along_z = 1)
      : x(along_x), y(along_y), z(along_z) {}
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

enum cudaError_t {
  cudaSuccess,
  cudaErrorMemoryAllocation,
  cudaErrorInsufficientDriver,
  cudaErrorInvalidValue,
  cudaErrorStreamCaptureUnsupported
};
enum cudaMemcpyKind { cudaMemcpyDefault, cudaMemcpyDeviceToDevice };
enum cudaMemPoolAttr {
  cudaMemPoolAttrReleaseThreshold,
  cudaMemPoolAttrReservedMemCurrent,
  cudaMemPoolAttrUsedMemCurrent
};
enum {
  cudaDevAttrMultiProcessorCount,
  cudaStreamNonBlocking,
  cudaStreamCaptureModeRelaxed,
  cudaMemAllocationTypePinned,
  cudaMemLocationTypeDevice
};

using cudaStream_t = struct EmulatedStream*;
using cudaGraph_t = struct EmulatedGraph*;
using cudaGraphExec_t = struct EmulatedGraph*;
using cudaMemPool_t = void*;

struct cudaFuncAttributes {};
struct cudaDeviceProp {
  char name[32];
};
struct cudaMemPoolProps {
  int allocType;
  struct {
    int type, id;
  } location;
};
struct cudaLaunchConfig_t {
  dim3 gridDim, blockDim;
  cudaStream_t stream;
};

namespace emulator {

cudaError_t launch(const cudaLaunchConfig_t& config, std::function<void()> thread);
/// Queues the work of a library's stand-in. False unless there is a stream, and all of `memory` is
/// the device's.
bool call_library(cudaStream_t stream, std::initializer_list<const void*> memory,
                  std::function<void()> work);
/// Runs `thread` once for each thread of each block, as fibers that yield at barriers and shuffles.
void run_grid(dim3 blocks, dim3 threads, const std::function<void()>& thread);
std::uint64_t shuffle(std::uint64_t bits, int offset);

template <class T>
T shuffle_value(T value, int offset) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = shuffle(bits, offset);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

}  // namespace emulator

void __syncthreads();

template <class T>
T __shfl_up_sync(unsigned /*all_lanes*/, T value, int lanes) {
  return emulator::shuffle_value(value, -lanes);
}

template <class T>
T __shfl_down_sync(unsigned /*all_lanes*/, T value, int lanes) {
  return emulator::shuffle_value(value, lanes);
}

template <class T>
T __ldg(const T* address) {
  return *address;
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments... arguments) {
  static_assert((sizeof(Parameters) + ...) <= 4096, "the limit on a kernel's parameters");
  return emulator::launch(*config, [=] { kernel(arguments...); });
}

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* /*attributes*/, Kernel /*kernel*/) {
  return cudaSuccess;
}

inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaSetDevice(int /*index*/) { return cudaSuccess; }
inline cudaError_t cudaMemPoolCreate(cudaMemPool_t* /*pool*/,
                                     const cudaMemPoolProps* /*properties*/) {
  return cudaSuccess;
}
inline cudaError_t cudaMemPoolTrimTo(cudaMemPool_t /*pool*/, std::size_t /*kept*/) {
  return cudaSuccess;
}
inline cudaError_t cudaMemPoolDestroy(cudaMemPool_t /*pool*/) { return cudaSuccess; }
inline cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*which*/,
                                           void* /*value*/) {
  return cudaSuccess;
}
inline cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*which*/,
                                           void* /*value*/) {
  return cudaSuccess;
}

const char* cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetDeviceCount(int* count);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int index);
cudaError_t cudaDeviceGetAttribute(int* value, int attribute, int index);
cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total);
cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream);
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemsetAsync(void* memory, int byte, std::size_t bytes, cudaStream_t stream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, int mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph);
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* instance, cudaGraph_t graph,
                                          unsigned long long flags);
cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t stream);
cudaError_t cudaGraphDestroy(cudaGraph_t graph);
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance);
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
