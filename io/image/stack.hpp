// Filling a volume slice by slice.
#pragma once

#include <cstring>

#include "fieldgrad/kernels/ndarray.hpp"
#include "kernels/cpu/parallel.hpp"

namespace fieldgrad {

inline void store_slice(const NdArray& volume, Index z, const NdArray& slice) {
  std::memcpy(static_cast<char*>(volume.data()) + z * slice.bytes(), slice.data(), slice.bytes());
}

/// Calls `body(n)` for every n below `count`, in parallel. Each block of slices gets its own copy
/// of `body`. Throws what the lowest n threw, so that the message does not depend on timing.
template <class Body>
void for_each_slice(Index count, const Body& body) {
  // Few blocks, since a copy may have to open the file again.
  const Device host = Device::cpu();
  const Index block = count / (Index{2} * cpu::backend_of(host).threads()) + 1;
  cpu::in_blocks(cpu::backend_of(host), count, block, [&](Index first, Index last) {
    Body own = body;
    for (Index n = first; n < last; ++n) own(n);
  });
}

}  // namespace fieldgrad
