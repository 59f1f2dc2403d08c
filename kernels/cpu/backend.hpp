#pragma once

#include <deque>

#include "kernels/backend.hpp"

namespace fieldgrad::cpu {

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(CpuOptions options);

  int threads() const { return threads_; }
  int vector_bytes() const { return vector_bytes_; }
  /// That of the device which this is, or serves.
  std::shared_ptr<Team>& team() { return team_; }

  /// Memory that the traversal now running may use as it likes.
  void* scratch(std::size_t bytes);

  bool is_cuda() const override { return false; }
  std::string name() const override;
  std::size_t available_bytes() const override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void copy_within(void* to, const void* from, std::size_t bytes) override;
  void zero(void* memory, std::size_t bytes) override;
  void synchronize() override {}
  std::function<void()> record(std::function<void()> work) override { return work; }

 private:
  struct IdleBlock {
    std::shared_ptr<void> memory;
    std::size_t bytes;
  };

  std::shared_ptr<void> take(std::size_t bytes, std::size_t room) override;
  void trim() override;
  void give_back(const std::shared_ptr<void>& block, std::size_t bytes) override;

  int threads_;
  int vector_bytes_;
  std::deque<IdleBlock> idle_;  // Oldest first.
  std::size_t idle_bytes_ = 0;
  std::shared_ptr<void> scratch_;
  std::size_t scratch_bytes_ = 0;
  std::shared_ptr<Team> team_;
};

/// The CPU behind a device that is not a GPU.
inline CpuBackend& backend_of(const Device& device) {
  return static_cast<CpuBackend&>(device.backend());
}

}  // namespace fieldgrad::cpu
