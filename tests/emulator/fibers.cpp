// The threads of a block, as fibers on one CPU thread.
#include <cuda_runtime.h>

#include <array>
#include <boost/context/fiber.hpp>
#include <cstdio>
#include <cstdlib>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
dim3 threadIdx, blockIdx, blockDim, gridDim;

// AddressSanitizer's detached stacks do not survive a switch of fiber that it was not told of.
extern "C" const char* __asan_default_options() {
  return "detect_stack_use_after_return=0:detect_leaks=0:allocator_may_return_null=1";
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

namespace emulator {
namespace {

using boost::context::fiber;

constexpr int warp_size = 32;
constexpr int most_threads = 1024;
constexpr std::size_t stack_bytes = 128 << 10;

struct Barrier {
  int waiting = 0;
  int round = 0;
};

struct Thread {
  fiber self, scheduler;
  bool finished = true;
  const Barrier* barrier = nullptr;  // Where it waits, since that round.
  int round = 0;
  std::array<std::uint64_t, 2> offered{};  // To shuffles, in turn.
};

class Block {
 public:
  // Forwards or backwards: with a barrier missing, one order or the other reads too early.
  void run(int count, bool backwards, const std::function<void()>& body) {
    body_ = &body;
    count_ = count;
    for (int t = 0; t < count; ++t) start(threads_.at(t));
    for (int live = count; live > 0;) {
      bool moved = false;
      for (int n = 0; n < count; ++n) {
        current_ = backwards ? count - 1 - n : n;
        Thread& thread = threads_.at(current_);
        if (thread.finished || (thread.barrier != nullptr && thread.barrier->round == thread.round))
          continue;
        threadIdx = dim3(current_ % blockDim.x, current_ / blockDim.x % blockDim.y,
                         current_ / (blockDim.x * blockDim.y));
        thread.barrier = nullptr;
        thread.self = std::move(thread.self).resume();
        live -= thread.finished ? 1 : 0;
        moved = true;
      }
      if (!moved) {
        std::fputs("emulator: not every thread reaches a barrier or a shuffle\n", stderr);
        std::abort();
      }
    }
  }

  void synchronize() { wait(block_barrier_, count_); }

  std::uint64_t shuffle(std::uint64_t bits, int offset) {
    const int me = current_;
    Barrier& barrier = warp_barriers_.at(me / warp_size);
    const int turn = barrier.round % 2;
    threads_.at(me).offered.at(turn) = bits;
    wait(barrier, warp_size);
    const int lane = me % warp_size + offset;
    return lane >= 0 && lane < warp_size ? threads_.at(me + offset).offered.at(turn) : bits;
  }

 private:
  // A fiber lives on from block to block, since making one costs far more than running a thread.
  void start(Thread& thread) {
    thread.finished = false;
    if (thread.self) return;
    thread.self = fiber(std::allocator_arg, boost::context::fixedsize_stack(stack_bytes),
                        [this, &thread](fiber&& scheduler) -> fiber {
                          thread.scheduler = std::move(scheduler);
                          for (;;) {
                            (*body_)();
                            thread.finished = true;
                            thread.scheduler = std::move(thread.scheduler).resume();
                          }
                        });
  }

  void wait(Barrier& barrier, int count) {
    if (++barrier.waiting == count) {
      barrier.waiting = 0;
      ++barrier.round;
      return;
    }
    Thread& thread = threads_.at(current_);
    thread.barrier = &barrier;
    thread.round = barrier.round;
    thread.scheduler = std::move(thread.scheduler).resume();
  }

  std::array<Thread, most_threads> threads_;
  std::array<Barrier, most_threads / warp_size> warp_barriers_;
  Barrier block_barrier_;
  const std::function<void()>* body_ = nullptr;
  int count_ = 0;
  int current_ = 0;
};

// Never destroyed: that would unwind the fibers' stacks by an exception.
Block& block() {
  static auto* const instance = new Block;
  return *instance;
}

}  // namespace

void run_grid(dim3 blocks, dim3 threads, const std::function<void()>& thread) {
  static bool backwards = false;
  gridDim = blocks;
  blockDim = threads;
  const unsigned count = blocks.x * blocks.y * blocks.z;
  const bool last_first = backwards;
  for (unsigned n = 0; n < count; ++n) {
    const unsigned index = last_first ? count - 1 - n : n;
    blockIdx = dim3(index % blocks.x, index / blocks.x % blocks.y, index / (blocks.x * blocks.y));
    backwards = !backwards;
    block().run(static_cast<int>(threads.x * threads.y * threads.z), backwards, thread);
  }
}

std::uint64_t shuffle(std::uint64_t bits, int offset) { return block().shuffle(bits, offset); }

}  // namespace emulator

void __syncthreads() { emulator::block().synchronize(); }  // NOLINT(bugprone-reserved-identifier)
