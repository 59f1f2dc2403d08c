// Threads, and vector instructions chosen at run time.
#pragma once

#include <atomic>
#include <cstring>
#include <exception>
#include <type_traits>

#include "kernels/cpu/backend.hpp"
#include "kernels/portable.hpp"

namespace fieldgrad::cpu {

/// Calls body(first, last) on consecutive blocks of [0, count), in parallel. The blocks do not
/// depend on the number of threads. What the lowest failing block throws is thrown here, and blocks
/// after it may be skipped.
template <class Body>
void in_blocks(const CpuBackend& backend, Index count, Index block, const Body& body) {
  const Index blocks = divide_up(count, block);
  if (blocks <= 1 || backend.threads() == 1) {
    for (Index b = 0; b < blocks; ++b) body(b * block, smaller(count, (b + 1) * block));
    return;
  }
  std::exception_ptr failure;
  std::atomic<Index> failed_block = blocks;
#pragma omp parallel for schedule(static) num_threads(backend.threads())
  for (Index b = 0; b < blocks; ++b) {
    try {
      if (b < failed_block) body(b * block, smaller(count, (b + 1) * block));
    } catch (...) {
#pragma omp critical(fieldgrad_failure)
      if (b < failed_block) {
        failed_block = b;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

template <int Bytes>
using Width = std::integral_constant<int, Bytes>;

#ifdef __x86_64__
template <class Body>
[[gnu::target("avx512f,avx512vl,avx512dq,avx512bw,fma"),
  gnu::flatten]] void with_avx512(const Body& body) {
  body(Width<64>{});
}

template <class Body>
[[gnu::target("avx2,fma"), gnu::flatten]] void with_avx2(const Body& body) {
  body(Width<32>{});
}
#endif

template <class Body>
[[gnu::flatten]] void with_baseline(const Body& body) {
  body(Width<16>{});
}

/// Calls body(Width<bytes>), compiled whole for the widest vectors that this processor has.
template <class Body>
void vectorised([[maybe_unused]] const CpuBackend& backend, const Body& body) {
#ifdef __x86_64__
  if (backend.vector_bytes() == 64) return with_avx512(body);
  if (backend.vector_bytes() == 32) return with_avx2(body);
#endif
  with_baseline(body);
}

template <class T, int Lanes>
struct VectorOf {
  using Type [[gnu::vector_size(Lanes * sizeof(T))]] = T;
};

/// A SIMD value, with arithmetic lane by lane.
template <class T, int Lanes>
using Vector = typename VectorOf<T, Lanes>::Type;

/// Loads from any address, converting to T.
template <class T, int Lanes, class Stored>
FIELDGRAD_INLINE Vector<T, Lanes> load(const Stored* from) {
  Vector<Stored, Lanes> value;
  std::memcpy(&value, from, sizeof value);
  return __builtin_convertvector(value, Vector<T, Lanes>);
}

template <class T, class V>
FIELDGRAD_INLINE void store(T* to, const V& value) {
  // Unlike memcpy, this tells the compiler that only values of type T change.
  using Unaligned [[gnu::vector_size(sizeof(V)), gnu::aligned(alignof(T))]] = T;
  *reinterpret_cast<Unaligned*>(to) = value;
}

}  // namespace fieldgrad::cpu
