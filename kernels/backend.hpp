// Memory and ordering on one device. Loops are in kernels/loops.hpp.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>

#include "fieldgrad/kernels/device.hpp"

namespace fieldgrad {

#ifdef FIELDGRAD_WITH_CUDA
inline constexpr bool with_cuda = true;
#else
inline constexpr bool with_cuda = false;
#endif

class Backend : public std::enable_shared_from_this<Backend> {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// Uninitialised memory that returns to the pool with its last owner.
  std::shared_ptr<void> allocate(std::size_t bytes);
  std::size_t peak_bytes() const { return peak_; }
  void release_idle_memory();

  virtual bool is_cuda() const = 0;
  virtual std::string name() const = 0;
  virtual std::size_t available_bytes() const = 0;

  /// Either side may be host memory, which is free for other use once the call returns.
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  /// Both sides are on the device, and the call need not wait.
  virtual void copy_within(void* to, const void* from, std::size_t bytes) = 0;
  virtual void zero(void* memory, std::size_t bytes) = 0;
  virtual void synchronize() = 0;

  /// Returns a function that does what `work` does, with less overhead. `work` may be called once
  /// or every time, so it must only queue loops, always with the same arguments.
  virtual std::function<void()> record(std::function<void()> work) = 0;

 protected:
  /// `room` is how much a pool may keep idle without raising the peak.
  virtual std::shared_ptr<void> take(std::size_t bytes, std::size_t room) = 0;
  virtual void trim() = 0;
  virtual void give_back(const std::shared_ptr<void>& /*block*/, std::size_t /*bytes*/) {}

 private:
  std::mutex mutex_;  // Results may be dropped on any thread.
  std::size_t live_ = 0;
  std::size_t peak_ = 0;
};

std::shared_ptr<Backend> make_cpu_backend(CpuOptions options);
std::shared_ptr<Backend> make_cuda_backend(CudaOptions options);
/// Zero if there is no driver.
int count_gpus();

}  // namespace fieldgrad
