#include "fieldgrad/kernels/device.hpp"

#include <algorithm>
#include <cmath>

#include "fieldgrad/error.hpp"
#include "fieldgrad/kernels/team.hpp"
#include "kernels/cpu/backend.hpp"

namespace fieldgrad {
namespace {

// To load the driver, make a context and end it. It is assumed: to ask would take that long.
constexpr double gpu_start_seconds = 0.3;

int gpu_at([[maybe_unused]] int place) {
  if constexpr (with_cuda) return place % std::max(count_gpus(), 1);
  return 0;
}

}  // namespace

std::shared_ptr<void> Backend::allocate(std::size_t bytes) {
  std::shared_ptr<void> block;
  {
    const std::scoped_lock lock(mutex_);
    const std::size_t peak = std::max(peak_, live_ + bytes);
    block = take(bytes, peak - live_ - bytes);
    live_ += bytes;
    peak_ = peak;
  }
  void* const memory = block.get();
  return {memory, [self = shared_from_this(), block = std::move(block), bytes](void*) mutable {
            const std::scoped_lock lock(self->mutex_);
            self->live_ -= bytes;
            self->give_back(block, bytes);
            block.reset();  // Before the backend can go.
          }};
}

void Backend::release_idle_memory() {
  const std::scoped_lock lock(mutex_);
  trim();
}

Device::Device(std::shared_ptr<Backend> backend, std::shared_ptr<Backend> host)
    : backend_(std::move(backend)), host_(std::move(host)) {}

Device Device::cpu(CpuOptions options) {
  const auto backend = make_cpu_backend(options);
  return {backend, backend};
}

Device Device::cuda([[maybe_unused]] CudaOptions options) {
  if constexpr (with_cuda) {
    return {make_cuda_backend(options), make_cpu_backend({})};
  } else {
    throw ResourceError("fieldgrad was built without a CUDA toolkit");
  }
}

Device Device::automatic() { return named("auto"); }

Device Device::named(const std::string& name) { return named(name, 0, INFINITY); }

Device Device::named(const std::string& name, int place, double cpu_seconds) {
  if (name == "cpu") return cpu();
  if (name == "cuda") return cuda({.index = gpu_at(place)});
  if (name != "auto") throw InputError("\"" + name + "\" is not a device; use auto, cpu or cuda");
  Device device = cpu();
  device.why_not_cuda_ = "this is done before one would start";
  if (with_cuda && cpu_seconds < gpu_start_seconds) return device;
  try {
    return cuda({.index = gpu_at(place)});
  } catch (const ResourceError& missing) {
    device.why_not_cuda_ = missing.what();
    return device;
  }
}

bool Device::is_cuda() const { return backend_->is_cuda(); }
std::string Device::name() const { return backend_->name(); }
Device Device::host() const { return {host_, host_}; }
void Device::synchronize() const { backend_->synchronize(); }
std::size_t Device::available_bytes() const {
  return backend_->available_bytes() / (team() && !is_cuda() ? team()->ranks_on_node() : 1);
}
void Device::release_idle_memory() const {
  backend_->release_idle_memory();
  host_->release_idle_memory();
}
std::size_t Device::peak_bytes() const { return backend_->peak_bytes(); }
void Device::join(std::shared_ptr<Team> team) const {
  cpu::backend_of(host()).team() = std::move(team);
}
const std::shared_ptr<Team>& Device::team() const {
  return static_cast<cpu::CpuBackend&>(*host_).team();
}

}  // namespace fieldgrad
