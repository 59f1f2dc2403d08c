// Operations on the cells of a design, for kernels/loops.hpp.
#pragma once

#include "kernels/portable.hpp"

namespace fieldgrad {

/// Writes a field, times a mask, into the middle of a larger one.
struct Embed {
  Extents cells, padded;
  Index first;  ///< Where the first cell goes.
  const double *in, *mask;
  double* out;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    const Index cell = cells.at(0, y, z) + x;
    out[first + padded.at(0, y, z) + x] = in[cell] * mask[cell];
  }
};

struct Tap {
  Index offset;
  double weight;
};

/// Sums taps on an embedded field, times a scale, for `Width` cells of a row at a time: one on a
/// GPU, and on a CPU as many as keep its vectors busy.
template <int Width>
struct SumTaps {
  static constexpr Index cpu_block = 128;
  Extents cells, padded;
  const Tap* taps;
  Index count;
  const double *in, *scale;
  double* out;

  FIELDGRAD_INLINE void operator()(int run, int y, int z) const {
    const int x = run * Width;
    double sums[Width] = {};
    for (Index n = 0; n < count; ++n) {
      const double* from = in + padded.at(x, y, z) + taps[n].offset;
      const double weight = taps[n].weight;
      FIELDGRAD_UNROLL
      for (int i = 0; i < Width; ++i) sums[i] += weight * from[i];
    }
    const Index cell = cells.at(x, y, z);
    for (int i = 0; i < Width && x + i < cells.x; ++i) out[cell + i] = scale[cell + i] * sums[i];
  }
};

/// out = scale wanted, but no further than `move` times `share` from x, and between `least` and
/// one.
struct MoveTowards {
  const double *x, *wanted, *share;
  double scale, move, least;
  double* out;

  FIELDGRAD_INLINE void operator()(Index i) const {
    const double reach = move * share[i];
    const double low = larger(x[i] - reach, least), high = smaller(x[i] + reach, 1.0);
    out[i] = smaller(larger(scale * wanted[i], low), high);
  }
};

/// A variable that turned back in its last change may move less, and one that went on more.
struct AdaptShare {
  const double *change, *earlier_change, *share;
  double* out;

  FIELDGRAD_INLINE void operator()(Index i) const {
    constexpr double shrink = 0.7, grow = 1.2, least = 0.01;
    const double factor = change[i] * earlier_change[i] < 0 ? shrink : grow;
    out[i] = smaller(larger(factor * share[i], least), 1.0);
  }
};

}  // namespace fieldgrad
