// The pointwise work of optimisers, for kernels/loops.hpp. Bounds may be null, both together.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable.hpp"

namespace fieldgrad {

/// out = x + length along, within the bounds.
template <class T>
struct BoundedStep {
  const T *x, *along;
  T length;
  const T *low, *high;
  T* out;

  FIELDGRAD_INLINE void operator()(Index i) const {
    const T moved = x[i] + length * along[i];
    out[i] = low != nullptr ? smaller(larger(moved, low[i]), high[i]) : moved;
  }
};

/// Zero where the gradient presses an unknown against its bound, and one elsewhere.
struct MarkFree {
  const double *x, *gradient, *low, *high;
  double* out;

  FIELDGRAD_INLINE void operator()(Index i) const {
    out[i] = (gradient[i] > 0 ? x[i] <= low[i] : x[i] >= high[i]) ? 0 : 1;
  }
};

/// Adam's new moments, and the quotient that its step is a multiple of.
template <class T>
struct AdamMoments {
  const T *gradient, *mean, *mean_square;
  T momentum, square_momentum, square_correction, epsilon;
  T *next_mean, *next_mean_square, *quotient;

  FIELDGRAD_INLINE void operator()(Index i) const {
    const T g = gradient[i];
    const T first = momentum * mean[i] + (1 - momentum) * g;
    const T second = square_momentum * mean_square[i] + (1 - square_momentum) * g * g;
    next_mean[i] = first;
    next_mean_square[i] = second;
    quotient[i] = first / (std::sqrt(second * square_correction) + epsilon);
  }
};

/// Uniform between -1 and 1, by the SplitMix64 hash of the index. Every device gives the same.
struct FillRandom {
  std::uint64_t seed;
  double* out;

  FIELDGRAD_INLINE static std::uint64_t mixed(std::uint64_t bits) {
    bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBULL;
    return bits ^ bits >> 31U;
  }

  FIELDGRAD_INLINE void operator()(Index i) const {
    const std::uint64_t bits = mixed(mixed(seed) + (i + 1) * 0x9E3779B97F4A7C15ULL);
    out[i] = static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63;
  }
};

}  // namespace fieldgrad
