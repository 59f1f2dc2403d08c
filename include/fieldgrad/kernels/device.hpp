#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace fieldgrad {

class Backend;
class Team;

struct CpuOptions {
  /// Zero leaves the number to OpenMP, and so to OMP_NUM_THREADS. Results do not depend on it.
  int threads = 0;
  /// The widest vector instructions to use, in bytes: 16, 32 (AVX2) or 64 (AVX-512).
  int vector_bytes = 64;
};

struct CudaOptions {
  int index = 0;
  /// A cudaStream_t to queue all work on. Null gives the device a stream of its own.
  void* stream = nullptr;
};

/// Where arrays live and work runs. A device owns a memory pool, so a second solve on the same
/// device is faster than the first. Copies share it. Use one device from one thread at a time.
class Device {
 public:
  static Device cpu(CpuOptions options = {});

  /// Throws ResourceError, naming what is missing, if that GPU cannot be used.
  static Device cuda(CudaOptions options = {});

  /// The first GPU if it can be used, else the CPU.
  static Device automatic();

  /// "auto", "cpu" or "cuda".
  static Device named(const std::string& name);

  /// The same for one of a node's processes, which take its GPUs in turn, by their `place`. "auto"
  /// leaves them asleep for work whose `cpu_seconds` are less than a GPU takes to start.
  static Device named(const std::string& name, int place, double cpu_seconds);

  bool is_cuda() const;

  /// Such as "NVIDIA H100", or "CPU, 16 threads, AVX2".
  std::string name() const;

  /// Why `automatic` did not choose a GPU. Empty in every other case.
  const std::string& why_not_cuda() const { return why_not_cuda_; }

  /// The CPU that serves this device: itself, unless it is a GPU.
  Device host() const;

  /// Waits for all queued work.
  void synchronize() const;

  /// What further arrays could take. A team's ranks on one node each get a share of its CPU's.
  std::size_t available_bytes() const;

  /// Gives what the pool holds, and no array uses, back to the system.
  void release_idle_memory() const;

  /// The most that arrays on this device have held at one time.
  std::size_t peak_bytes() const;

  /// From now on this device and its copies share shots and load cases with a team, unless that is
  /// null.
  void join(std::shared_ptr<Team> team) const;
  const std::shared_ptr<Team>& team() const;

  Backend& backend() const { return *backend_; }

 private:
  Device(std::shared_ptr<Backend> backend, std::shared_ptr<Backend> host);

  std::shared_ptr<Backend> backend_;
  std::shared_ptr<Backend> host_;
  std::string why_not_cuda_;
};

}  // namespace fieldgrad
