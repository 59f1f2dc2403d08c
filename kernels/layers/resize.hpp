// Linear interpolation along one axis of a tensor that is seen as (outer, axis, inner), for
// kernels/loops.hpp. It is a banded matrix, and so is its transpose: both gather.
#pragma once

#include "kernels/portable.hpp"

namespace fieldgrad {

/// The matrix that takes `columns` cells to `rows` cells over the same length, or else the
/// transpose of the one that takes `rows` to `columns`.
struct Resizing {
  Index rows, columns;
  bool transposed;

  /// A source cell's hat function is two of those cells wide.
  FIELDGRAD_INLINE Index taps() const {
    return smaller(columns, transposed ? divide_up(2 * columns, rows) : 2);
  }

  FIELDGRAD_INLINE Index first_column(Index row) const {
    const Index twice = (2 * row + (transposed ? -1 : 1)) * columns + (transposed ? rows : -rows);
    return smaller(larger<Index>(twice, 0) / (2 * rows), columns - taps());
  }

  FIELDGRAD_INLINE double entry(Index row, Index column) const {
    return transposed ? hat(row, rows, column, columns) : hat(column, columns, row, rows);
  }

 private:
  // Lengths count in units of 1 / (2 targets) source cells, so that they are whole.
  FIELDGRAD_INLINE static double hat(Index source, Index sources, Index target, Index targets) {
    const Index cell = 2 * targets;
    const Index centre = (2 * target + 1) * sources - targets;
    const Index offset = smaller(larger<Index>(centre, 0), (sources - 1) * cell) - source * cell;
    return static_cast<double>(larger<Index>(cell - larger(offset, -offset), 0)) /
           static_cast<double>(cell);
  }
};

/// Writes a row's first column, and its entry for tap t to weights[t * rows + row].
template <class T>
struct TabulateBand {
  Resizing matrix;
  int* firsts;
  T* weights;

  FIELDGRAD_INLINE void operator()(Index row) const {
    const Index first = matrix.first_column(row);
    firsts[row] = static_cast<int>(first);
    for (Index t = 0; t < matrix.taps(); ++t)
      weights[t * matrix.rows + row] = static_cast<T>(matrix.entry(row, first + t));
  }
};

/// Runs over (inner, row, outer), or over (row, outer) along the Last axis. Taps is zero, or
/// repeats `taps` so that the CPU can vectorise.
template <class T, bool Last, int Taps>
struct ApplyBand {
  const int* firsts;
  const T* weights;
  Index rows, columns, taps, inner;
  const T* in;
  T* out;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    const int row = Last ? x : y;
    const Index outer = Last ? y : z, step = Last ? 1 : inner, i = Last ? 0 : x;
    const T* const from = in + outer * columns * step + i;
    T sum = 0;
    for (int t = 0; t < (Taps > 0 ? Taps : taps); ++t)
      sum += weights[t * rows + row] * from[(firsts[row] + t) * step];
    out[(outer * rows + row) * step + i] = sum;
  }
};

}  // namespace fieldgrad
