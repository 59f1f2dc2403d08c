// How a gradient is fitted into memory: batches of shots, checkpoints, and recomputation.
#pragma once

#include <functional>

#include "fieldgrad/kernels/memory.hpp"

namespace fieldgrad {

/// Steps run this many at a time, between which signals go in and out.
inline constexpr int steps_per_run = 32;

struct WaveCosts {
  Index shots, steps;
  /// The batch that keeps the device busy, and no larger.
  Index batch;
  /// Bytes for each shot: to step it, for a checkpoint, and for one step of its history.
  double working, checkpoint, history;
  /// Whether writing and reading all steps is quicker than a second forward pass.
  bool memory_is_fast;
};

/// The backward pass takes a *block* of steps at a time: it runs it forward from a checkpoint,
/// keeps its history, and runs the adjoint through that.
struct Schedule {
  Index batch = 1, block = 1;
  /// The forward pass keeps each block's checkpoint for every shot, or with one block its history.
  bool keeps = false;
  /// Otherwise each batch starts again, with so many checkpoints at a time.
  Index checkpoints = 0;
  double bytes = 0;
};

/// The batch of a pass that keeps no history. Both throw ResourceError with the bytes that they
/// need.
Index forward_batch(const WaveCosts& costs, double budget);
/// The one with the fewest passes, then the largest batch, then the least memory.
Schedule gradient_schedule(const WaveCosts& costs, double budget);
double least_gradient_bytes(const WaveCosts& costs);

/// Puts the forward state where a checkpoint has it.
using Restore = std::function<void()>;

struct Reversal {
  /// From the start of one block to that of another.
  std::function<void(Index, Index)> advance;
  std::function<Restore()> save;
  /// With the forward state at its start.
  std::function<void(Index)> reverse_block;

  /// Reverses the blocks [first, last), given the first one's state, by Griewank's binomial rule.
  void operator()(Index first, Index last, const Restore& restore, Index checkpoints) const;
};

}  // namespace fieldgrad
