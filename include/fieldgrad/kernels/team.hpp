// Processes that share one task. See docs/mpi.md.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "fieldgrad/kernels/device.hpp"
#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad {

/// One process's end of a team, for Device::join. All *ranks* make the same calls of the library,
/// on devices of one kind, and get the same results. Whoever leads a rank that leaves them with an
/// exception must end the others; their calls of this may throw to do so.
class Team {
 public:
  Team() = default;
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  virtual ~Team() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// How many ranks share this one's host memory, with itself.
  virtual int ranks_on_node() const = 0;

  /// Each entry becomes its sum over the ranks, with the same bits on all.
  virtual void sum(std::span<double> values) = 0;
  /// Rank r has the bytes from `starts[r]` up to `starts[r + 1]`, and then all have them all.
  virtual void gather(std::byte* bytes, std::span<const std::size_t> starts) = 0;
};

/// Calls `fill` for each index of the tables' first axis, on one of the ranks, and leaves all of
/// them with all rows. Within `fill` the device is in no team. The Error of the lowest failing
/// index is thrown on every rank. Without a team this is a plain loop.
void share_rows(const Device& device, const std::vector<NdArray>& tables,
                const std::function<void(Index)>& fill);

/// It is no failure, and no std::exception.
struct Dismissed {};

/// For when nothing is left to share: the first rank goes on in no team, and the others throw
/// Dismissed.
void dismiss_others(const Device& device);

}  // namespace fieldgrad
