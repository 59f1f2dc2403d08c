// The CPU's innermost loop, for matrix products and convolutions alike: a tile of sums that stays
// in vector registers, so that each number loaded serves several multiplications.
#pragma once

#include "kernels/cpu/parallel.hpp"

namespace fieldgrad::cpu {

/// A tile may take three quarters of the registers, of which AVX-512 has 32 and the others 16.
constexpr int tile_registers(int vector_bytes) { return vector_bytes == 64 ? 24 : 12; }

/// Covers [first, last) with calls of body(start, Width<size>), for sizes that halve from Size.
template <int Size, class Body>
FIELDGRAD_INLINE void in_groups(Index first, Index last, const Body& body) {
  for (; first + Size <= last; first += Size) body(first, Width<Size>{});
  if constexpr (Size > 1) in_groups<Size / 2>(first, last, body);
}

/// Calls finish(r, c, the sum over k < depth of left(k, r) right(k, c)). `right` gives a V, and
/// `left` a V or a number.
template <class V, int Rows, int Columns, class Left, class Right, class Finish>
FIELDGRAD_INLINE void sum_products(Index depth, const Left& left, const Right& right,
                                   const Finish& finish) {
  V sums[Rows][Columns] = {};
  for (Index k = 0; k < depth; ++k) {
    V loaded[Columns];
    FIELDGRAD_UNROLL
    for (int c = 0; c < Columns; ++c) loaded[c] = right(k, c);
    FIELDGRAD_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const auto factor = left(k, r);
      FIELDGRAD_UNROLL
      for (int c = 0; c < Columns; ++c) sums[r][c] += factor * loaded[c];
    }
  }
  FIELDGRAD_UNROLL
  for (int r = 0; r < Rows; ++r) {
    FIELDGRAD_UNROLL
    for (int c = 0; c < Columns; ++c) finish(r, c, sums[r][c]);
  }
}

/// Copies a short row, for which a call of memcpy costs more than the copy.
template <int Lanes, class T>
FIELDGRAD_INLINE void copy_row(const T* from, Index count, T* to) {
  if (count >= Lanes) {
    for (Index i = 0; i + Lanes < count; i += Lanes) store(to + i, load<T, Lanes>(from + i));
    store(to + count - Lanes, load<T, Lanes>(from + count - Lanes));
  } else if constexpr (Lanes > 1) {
    copy_row<Lanes / 2>(from, count, to);
  }
}

}  // namespace fieldgrad::cpu
