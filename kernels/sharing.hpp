// Work and arrays among the ranks of a device's team. Without one, nothing is copied.
#pragma once

#include "fieldgrad/kernels/team.hpp"
#include "fieldgrad/kernels/tensor.hpp"

namespace fieldgrad {

int rank_of(const Device& device);
int ranks_of(const Device& device);

struct Share {
  Index first, last;

  Index size() const { return last - first; }
};

/// This rank's items. Shares are consecutive and the larger come first, so of no more items than
/// ranks, each goes to the rank of its number.
Share share_of(const Device& device, Index count);

/// Calls `work` for this rank's items, with the device in no team. The Error of the lowest failing
/// item is thrown on every rank.
void share_out(const Device& device, Index count, const std::function<void(Index)>& work);

/// `items` are in the device's memory, and take so many bytes in all. Each rank has its share, and
/// then all have them all.
void gather_shares(const Device& device, Index count, void* items, std::size_t bytes);

/// Each entry becomes its sum over the ranks. An empty tensor stays so.
void sum_over_ranks(const Tensor& values);

/// Each copies one rank's to all. The bytes are in the device's memory.
void broadcast_from(int rank, const Device& device, void* data, std::size_t bytes);
void broadcast_from(int rank, const Device& device, Tensor& values);
template <class Entries>
void broadcast_from(int rank, const Device& device, Entries& on_host) {
  std::size_t size = on_host.size();
  broadcast_from(rank, device.host(), &size, sizeof size);
  on_host.resize(size);
  broadcast_from(rank, device.host(), on_host.data(), size * sizeof(typename Entries::value_type));
}

}  // namespace fieldgrad
