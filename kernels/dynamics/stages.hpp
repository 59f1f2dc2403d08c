// The pointwise work of a Runge-Kutta step, for kernels/loops.hpp.
#pragma once

#include <cmath>

#include "kernels/portable.hpp"

namespace fieldgrad {

inline constexpr int most_combined = 7;

/// A weighted sum of N arrays, in their order.
template <int N, class T>
struct CombineStages {
  const T* in[N];
  T factor[N];
  T* out;

  FIELDGRAD_INLINE void operator()(Index i) const {
    T sum = factor[0] * in[0][i];
    FIELDGRAD_UNROLL
    for (int n = 1; n < N; ++n) sum += factor[n] * in[n][i];
    out[i] = sum;
  }
};

/// A step's error over what is allowed. It is NaN where the step's end is not finite.
template <class T>
struct ErrorRatio {
  const T *error, *before, *after;
  double relative, absolute;
  double* out;

  FIELDGRAD_INLINE void operator()(Index i) const {
    const double size = larger(std::fabs(before[i]), std::fabs(after[i]));
    out[i] = error[i] / (absolute + relative * size) + 0 * after[i];
  }
};

}  // namespace fieldgrad
