#include "kernels/cpu/backend.hpp"

#include <fmt/format.h>
#include <malloc.h>
#include <omp.h>
#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstring>

#include "fieldgrad/error.hpp"
#include "kernels/cpu/parallel.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace cpu {
namespace {

constexpr Index copy_block = Index{1} << 20;
// Smaller blocks are malloc's business. Larger ones cost a page fault per page when they are new.
constexpr std::size_t worth_pooling = std::size_t{1} << 17;

int usable_vector_bytes([[maybe_unused]] int limit) {
#ifdef __x86_64__
  if (limit >= 64 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw")) {
    return 64;
  }
  if (limit >= 32 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return 32;
#endif
  return 16;
}

// OpenMP ends the process if a thread gets no stack. So under a limit on address space, threads
// start before any array takes their room.
void start_threads(int threads) {
  thread_local int started = 1;
  rlimit limit{};
  if (threads <= started || getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
    return;
  pthread_attr_t usual;
  std::size_t stack = 0;
  pthread_attr_init(&usual);
  pthread_attr_getstacksize(&usual, &stack);
  pthread_attr_destroy(&usual);
  const double bytes = 1.1 * static_cast<double>(stack) * (threads - started);
  const auto room = static_cast<double>(available_host_bytes());
  if (bytes > room)
    throw ResourceError(
        fmt::format("{} threads need {}, but only {} of memory are free; lower OMP_NUM_THREADS",
                    threads, describe_bytes(bytes), describe_bytes(room)));
#ifdef M_ARENA_MAX
  // A thread that finds no room for its own heap asks the system again at every allocation.
  constexpr double room_for_heap = 256 << 20;
  if (room < room_for_heap * threads)
    mallopt(M_ARENA_MAX, 1 + static_cast<int>(room / room_for_heap));
#endif
#pragma omp parallel num_threads(threads)
  {
#pragma omp barrier
  }
  started = threads;
}

}  // namespace

CpuBackend::CpuBackend(CpuOptions options)
    : threads_(options.threads > 0 ? options.threads : omp_get_max_threads()),
      vector_bytes_(usable_vector_bytes(options.vector_bytes)) {
  start_threads(threads_);
}

void* CpuBackend::scratch(std::size_t bytes) {
  if (bytes > scratch_bytes_) {
    scratch_ = allocate_host(bytes);
    scratch_bytes_ = bytes;
  }
  return scratch_.get();
}

std::string CpuBackend::name() const {
  const char* vectors = vector_bytes_ == 64 ? "AVX-512" : vector_bytes_ == 32 ? "AVX2" : "128-bit";
  return fmt::format("CPU, {}, {}", counted(threads_, "thread"), vectors);
}

std::size_t CpuBackend::available_bytes() const { return available_host_bytes() + idle_bytes_; }

void CpuBackend::copy(void* to, const void* from, std::size_t bytes) {
  in_blocks(*this, static_cast<Index>(bytes), copy_block, [&](Index first, Index last) {
    std::memcpy(static_cast<char*>(to) + first, static_cast<const char*>(from) + first,
                last - first);
  });
}

void CpuBackend::copy_within(void* to, const void* from, std::size_t bytes) {
  copy(to, from, bytes);
}

void CpuBackend::zero(void* memory, std::size_t bytes) {
  in_blocks(*this, static_cast<Index>(bytes), copy_block, [&](Index first, Index last) {
    std::memset(static_cast<char*>(memory) + first, 0, last - first);
  });
}

std::shared_ptr<void> CpuBackend::take(std::size_t bytes, std::size_t room) {
  const auto match = std::ranges::find(idle_, bytes, &IdleBlock::bytes);
  if (match != idle_.end()) {
    std::shared_ptr<void> block = std::move(match->memory);
    idle_.erase(match);
    idle_bytes_ -= bytes;
    return block;
  }
  for (; bytes >= worth_pooling && idle_bytes_ > room; idle_.pop_front()) {
    idle_bytes_ -= idle_.front().bytes;
  }
  return allocate_host(bytes);
}

void CpuBackend::trim() {
  idle_.clear();
  idle_bytes_ = 0;
}

void CpuBackend::give_back(const std::shared_ptr<void>& block, std::size_t bytes) {
  if (bytes < worth_pooling) return;
  idle_.push_back({block, bytes});
  idle_bytes_ += bytes;
}

}  // namespace cpu

std::shared_ptr<Backend> make_cpu_backend(CpuOptions options) {
  return std::make_shared<cpu::CpuBackend>(options);
}

}  // namespace fieldgrad
