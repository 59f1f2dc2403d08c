// Filling a volume slice by slice.
#pragma once

#include <cstring>

#include "fieldgrad/model/ndarray.hpp"
#include "kernels/cpu/parallel.hpp"

namespace fieldgrad {

inline void store_slice(const NdArray& volume, Index z, const NdArray& slice) {
  std::memcpy(static_cast<char*>(volume.data()) + z * slice.bytes(), slice.data(), slice.bytes());
}

/// Calls `body(n)` for every n below `count`, in parallel. Each few slices get their own copy of
/// `body`. Throws what the lowest n threw, so that the message does not depend on timing.
template <class Body>
void for_each_slice(Index count, const Body& body) {
  constexpr Index slices_per_block = 4;
  cpu::in_blocks(cpu::backend_of(Device::cpu()), count, slices_per_block,
                 [&](Index first, Index last) {
                   Body own = body;
                   for (Index n = first; n < last; ++n) own(n);
                 });
}

}  // namespace fieldgrad
