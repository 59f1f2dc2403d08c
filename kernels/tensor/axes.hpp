// Moves and sums along one axis of a tensor that is seen as (outer, axis, inner), and products
// with sparse matrices, for kernels/loops.hpp.
#pragma once

#include "kernels/portable.hpp"

namespace fieldgrad {

/// Copies rows whose entries lie `step` apart in the source. A step or a pitch may be zero.
template <class T>
struct CopyRows {
  const T* in;
  Index in_block, in_pitch, step;
  T* out;
  Index out_block, out_pitch;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    out[z * out_block + y * out_pitch + x] = in[z * in_block + y * in_pitch + x * step];
  }
};

/// Sums runs of `run` indices of the axis, which shrinks to as many indices as there are runs.
template <class T>
struct SumRuns {
  static constexpr Index cpu_block = 512;
  const T* in;
  Index extent, inner, run, runs;
  T* out;

  FIELDGRAD_INLINE void operator()(Index i) const {
    const Index first = i / inner % runs * run;
    const T* from = in + (i / inner / runs * extent + first) * inner + i % inner;
    double sum = 0;
    for (Index k = 0; k < smaller(run, extent - first); ++k) sum += from[k * inner];
    out[i] = static_cast<T>(sum);
  }
};

/// out = A in, for a matrix that is stored row by row.
template <class T>
struct SparseProduct {
  const Index* starts;
  const Index* columns;
  const double* entries;
  const T* in;
  T* out;

  FIELDGRAD_INLINE void operator()(Index row) const {
    double sum = 0;
    for (Index k = starts[row]; k < starts[row + 1]; ++k) sum += entries[k] * in[columns[k]];
    out[row] = static_cast<T>(sum);
  }
};

}  // namespace fieldgrad
