// Filling a volume slice by slice.
#pragma once

#include <atomic>
#include <cstring>
#include <exception>

#include "fieldgrad/model/ndarray.hpp"

namespace fieldgrad {

inline void store_slice(const NdArray& volume, Index z, const NdArray& slice) {
  std::memcpy(static_cast<char*>(volume.data()) + z * slice.bytes(), slice.data(), slice.bytes());
}

/// Calls `body(n)` for every n below `count` on OpenMP's threads, each of which has its own copy of
/// `body`. Throws what the lowest n threw, so that the message does not depend on timing.
template <class Body>
void for_each_slice(Index count, Body body) {
  std::atomic<Index> first_failure = count;
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) firstprivate(body) if (count > 1)
  for (Index n = 0; n < count; ++n) {
    try {
      if (n < first_failure) body(n);
    } catch (...) {
#pragma omp critical(slice_failure)
      if (n < first_failure) {
        first_failure = n;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace fieldgrad
