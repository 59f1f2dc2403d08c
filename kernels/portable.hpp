// What lets one template compile for the CPU, on scalars or vectors, and for the GPU.
#pragma once

#include "fieldgrad/kernels/memory.hpp"

#ifdef __CUDACC__
#define FIELDGRAD_INLINE __host__ __device__ __forceinline__
#else
#define FIELDGRAD_INLINE [[gnu::always_inline]] inline
#endif

#if defined(__CUDA_ARCH__)
#define FIELDGRAD_UNROLL _Pragma("unroll")
#define FIELDGRAD_ROLLED _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define FIELDGRAD_UNROLL
#define FIELDGRAD_ROLLED
#else
#define FIELDGRAD_UNROLL _Pragma("GCC unroll 32")
#define FIELDGRAD_ROLLED _Pragma("GCC unroll 1")
#endif

namespace fieldgrad {

/// Negative zero. Compilers may drop `x + -0.0` but not `x + 0.0`, so sums that start from it, and
/// terms that are known to be absent, cost nothing.
template <class V>
FIELDGRAD_INLINE V nothing() {
  return -V{};
}

/// A number in every lane.
template <class V, class T>
FIELDGRAD_INLINE V broadcast(T number) {
  const V lanes = number - V{};
  return lanes;
}

template <class T>
FIELDGRAD_INLINE T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
FIELDGRAD_INLINE T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
FIELDGRAD_INLINE constexpr T divide_up(T a, T b) {
  return (a + b - 1) / b;
}

/// What one item adds to a reduction of N sums.
template <int N>
struct Sums {
  static constexpr int count = N;
  double value[N];
};

/// The extents of a loop over (x, y, z).
struct Extents {
  int x = 1, y = 1, z = 1;

  FIELDGRAD_INLINE int operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  FIELDGRAD_INLINE Index plane() const { return Index{x} * y; }
  FIELDGRAD_INLINE Index count() const { return plane() * z; }
  FIELDGRAD_INLINE Index at(int i, int j, int k) const { return (Index{k} * y + j) * x + i; }
};

}  // namespace fieldgrad
