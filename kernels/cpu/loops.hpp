// The CPU traversals behind kernels/loops.hpp.
#pragma once

#include <vector>

#include "kernels/cpu/parallel.hpp"

#ifdef __clang__
#define FIELDGRAD_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define FIELDGRAD_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace fieldgrad::cpu {

/// Items per thread below which waking another thread costs more than it saves.
inline constexpr Index loop_block = 8192;

/// An operation whose items are each much work says how many make a block.
template <class Op>
constexpr Index block_of() {
  if constexpr (requires { Op::cpu_block; }) return Op::cpu_block;
  return loop_block;
}

template <class Op>
void for_each(const CpuBackend& backend, Index count, const Op& shared) {
  in_blocks(backend, count, block_of<Op>(), [&](Index first, Index last) {
    vectorised(backend, [&](auto) {
      const Op op = shared;  // A local copy, which no store can alias, stays in registers.
      const Index end = last;
      FIELDGRAD_INDEPENDENT
      for (Index i = first; i < end; ++i) op(i);
    });
  });
}

template <class Op>
void for_each(const CpuBackend& backend, Extents extents, const Op& shared) {
  if (extents.count() == 0) return;
  const Index rows_per_block = divide_up<Index>(block_of<Op>(), extents.x);
  in_blocks(backend, Index{extents.y} * extents.z, rows_per_block, [&](Index first, Index last) {
    vectorised(backend, [&](auto) {
      const Op op = shared;
      const Extents n = extents;
      for (Index row = first; row < last; ++row) {
        const auto y = static_cast<int>(row % n.y);
        const auto z = static_cast<int>(row / n.y);
        FIELDGRAD_INDEPENDENT
        for (int x = 0; x < n.x; ++x) op(x, y, z);
      }
    });
  });
}

/// Sums term(i), N values of type T each, over [first, last). Each of 16 lanes keeps its own sum,
/// so the loop vectorises without leave to reorder.
template <class T, int N, class Term>
FIELDGRAD_INLINE void sum_in_lanes(Index first, Index last, const Term& term, double* totals) {
  constexpr int lanes = 16;
  constexpr int batch = 256;
  T terms[N][batch];
  T sums[N][lanes] = {};
  for (Index start = first; start < last; start += batch) {
    const auto count = static_cast<int>(smaller<Index>(batch, last - start));
    FIELDGRAD_INDEPENDENT
    for (int i = 0; i < count; ++i) {
      const auto item = term(start + i);
      FIELDGRAD_UNROLL
      for (int n = 0; n < N; ++n) terms[n][i] = item.value[n];
    }
    for (int n = 0; n < N; ++n) {
      for (int i = count; i % lanes != 0; ++i) terms[n][i] = 0;
      for (int i = 0; i < count; i += lanes) {
#pragma omp simd
        for (int lane = 0; lane < lanes; ++lane) sums[n][lane] += terms[n][i + lane];
      }
    }
  }
  for (int n = 0; n < N; ++n) {
    totals[n] = 0;
    for (int lane = 0; lane < lanes; ++lane) totals[n] += sums[n][lane];
  }
}

template <class Op>
void reduce(const CpuBackend& backend, Index count, const Op& shared, double* totals) {
  using Result = decltype(shared(Index{}));
  constexpr Index block = block_of<Op>();
  std::vector<Result> partials(divide_up(count, block));
  in_blocks(backend, count, block, [&](Index first, Index last) {
    vectorised(backend, [&](auto) {
      const Op op = shared;
      sum_in_lanes<double, Result::count>(first, last, op, partials[first / block].value);
    });
  });
  for (int n = 0; n < Result::count; ++n) {
    totals[n] = 0;
    for (const Result& partial : partials) totals[n] += partial.value[n];
  }
}

}  // namespace fieldgrad::cpu
