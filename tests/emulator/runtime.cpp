// Device memory, streams and graphs. Work runs as soon as it is queued.
#include <cuda_runtime.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include <map>
#include <optional>
#include <vector>

struct EmulatedGraph {
  std::vector<std::function<void()>> launches;
};

struct EmulatedStream {
  std::optional<EmulatedGraph> capture;
};

namespace {

// Few, so that small grids get the deep marches and long loops that large ones get on a GPU.
constexpr int multiprocessors = 2;

class DeviceMemory {
 public:
  static constexpr std::size_t capacity = std::size_t{4} << 30;

  // Device memory can be touched while one of these lives.
  class Access {
   public:
    explicit Access(const DeviceMemory& memory) : memory_(memory) {
      mprotect(memory.base_, memory.top(), PROT_READ | PROT_WRITE);
    }
    Access(const Access&) = delete;
    Access& operator=(const Access&) = delete;
    ~Access() { mprotect(memory_.base_, memory_.top(), PROT_NONE); }

   private:
    const DeviceMemory& memory_;
  };

  void* allocate(std::size_t bytes) {
    std::size_t start = fence;
    for (const auto& [offset, size] : blocks_) {
      if (start + bytes + fence <= offset) break;
      start = (offset + size + 2 * fence - 1) / fence * fence;
    }
    if (start + bytes + fence > capacity) return nullptr;
    blocks_[start] = bytes;
    ASAN_POISON_MEMORY_REGION(base_ + start - fence, bytes + 2 * fence);
    ASAN_UNPOISON_MEMORY_REGION(base_ + start, bytes);
    const Access access(*this);
    return std::memset(base_ + start, 0xFF, bytes);
  }

  bool release(void* memory) {
    const auto block = blocks_.find(static_cast<char*>(memory) - base_);
    if (block == blocks_.end()) return false;
    ASAN_POISON_MEMORY_REGION(memory, block->second);
    blocks_.erase(block);
    return true;
  }

  bool holds(const void* memory) const { return memory >= base_ && memory < base_ + capacity; }
  std::size_t top() const {
    return blocks_.empty() ? 0 : blocks_.rbegin()->first + blocks_.rbegin()->second + fence;
  }

 private:
  static constexpr std::size_t fence = 4096;
  char* base_ = static_cast<char*>(
      mmap(nullptr, capacity, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  std::map<std::size_t, std::size_t> blocks_;
};

DeviceMemory& device_memory() {
  static auto* const memory = new DeviceMemory;  // It outlives devices in other statics.
  return *memory;
}

}  // namespace

cudaError_t emulator::launch(const cudaLaunchConfig_t& config, std::function<void()> thread) {
  const dim3 blocks = config.gridDim;
  const dim3 threads = config.blockDim;
  const unsigned count = threads.x * threads.y * threads.z;
  if (blocks.x == 0 || blocks.y == 0 || blocks.z == 0 || blocks.y > 65535 || blocks.z > 65535 ||
      count == 0 || count > 1024) {
    return cudaErrorInvalidValue;
  }
  auto work = [=, body = std::move(thread)] { run_grid(blocks, threads, body); };
  if (config.stream->capture) {
    config.stream->capture->launches.emplace_back(work);
    return cudaSuccess;
  }
  const DeviceMemory::Access access(device_memory());
  work();
  return cudaSuccess;
}

bool emulator::call_library(cudaStream_t stream, std::initializer_list<const void*> memory,
                            std::function<void()> work) {
  for (const void* address : memory) {
    if (!device_memory().holds(address)) return false;
  }
  return stream != nullptr && launch({1, 1, stream}, std::move(work)) == cudaSuccess;
}

// NOLINTBEGIN(readability-identifier-naming)
const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorStreamCaptureUnsupported ? "not allowed while a graph is recorded"
                                                    : "invalid argument";
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*index*/) {
  *properties = {"emulated GPU"};
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, int /*attribute*/, int /*index*/) {
  *value = multiprocessors;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  *total = DeviceMemory::capacity;
  *free = *total - device_memory().top();
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t /*pool*/,
                                    cudaStream_t stream) {
  if (stream->capture) return cudaErrorStreamCaptureUnsupported;
  *memory = device_memory().allocate(bytes);
  return *memory != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t /*stream*/) {
  return device_memory().release(memory) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (stream->capture) return cudaErrorStreamCaptureUnsupported;
  const DeviceMemory& memory = device_memory();
  if (kind == cudaMemcpyDeviceToDevice && !(memory.holds(to) && memory.holds(from)))
    return cudaErrorInvalidValue;
  const DeviceMemory::Access access(memory);
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int byte, std::size_t bytes, cudaStream_t stream) {
  if (stream->capture) return cudaErrorStreamCaptureUnsupported;
  if (!device_memory().holds(memory)) return cudaErrorInvalidValue;
  const DeviceMemory::Access access(device_memory());
  std::memset(memory, byte, bytes);
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = new EmulatedStream;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return stream->capture ? cudaErrorStreamCaptureUnsupported : cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, int /*mode*/) {
  stream->capture.emplace();
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = new EmulatedGraph(std::move(*stream->capture));
  stream->capture.reset();
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* instance, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  *instance = new EmulatedGraph(*graph);
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t instance, cudaStream_t /*stream*/) {
  const DeviceMemory::Access access(device_memory());
  for (const std::function<void()>& launch : instance->launches) launch();
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t instance) { return cudaGraphDestroy(instance); }
// NOLINTEND(readability-identifier-naming)
