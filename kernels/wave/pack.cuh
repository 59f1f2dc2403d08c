// What the wave cells share on a GPU: four points along x, and rectangles of those.
#pragma once

#include "kernels/cuda/backend.cuh"
#include "kernels/wave/lattice.hpp"

namespace fieldgrad::cuda {

template <class T>
struct alignas(16) Pack {
  static constexpr int count = 4;
  using Scalar = T;
  using Value = Pack;
  T a, b, c, d;

  FIELDGRAD_INLINE T operator[](int lane) const {
    return lane == 0 ? a : lane == 1 ? b : lane == 2 ? c : d;
  }
  FIELDGRAD_INLINE Pack operator+(Pack o) const { return {a + o.a, b + o.b, c + o.c, d + o.d}; }
  FIELDGRAD_INLINE Pack operator-() const { return {-a, -b, -c, -d}; }
  FIELDGRAD_INLINE Pack operator-(Pack o) const { return {a - o.a, b - o.b, c - o.c, d - o.d}; }
  FIELDGRAD_INLINE Pack operator*(Pack o) const { return {a * o.a, b * o.b, c * o.c, d * o.d}; }
  FIELDGRAD_INLINE Pack operator*(T factor) const {
    return *this * Pack{factor, factor, factor, factor};
  }

  FIELDGRAD_INLINE static Pack load(const T* at) { return *reinterpret_cast<const Pack*>(at); }
  FIELDGRAD_INLINE static void prefetch(const T* /*at*/) {}
  FIELDGRAD_INLINE static void store(T* at, Pack value) { *reinterpret_cast<Pack*>(at) = value; }

  template <int Size>
  FIELDGRAD_INLINE static void around(const T* at, Pack (&line)[Size]) {
    const Pack here = load(at);
    between(Size > 1 ? load(at - count) : here, here, Size > 1 ? load(at + count) : here, line);
  }

  template <int Size>
  FIELDGRAD_INLINE static void between(Pack left, Pack here, Pack right, Pack (&line)[Size]) {
    const auto entry = [&](int x) {
      return x < 0 ? left[x + count] : x < count ? here[x] : right[x - count];
    };
    FIELDGRAD_UNROLL
    for (int k = 0; k < Size; ++k) {
      const int x = k - Size / 2;
      line[k] = {entry(x), entry(x + 1), entry(x + 2), entry(x + 3)};
    }
  }
};

inline constexpr int plane_threads = 128;

/// A rectangle of a plane, whose ends along x are multiples of four.
struct Window {
  int x0 = 0, x1 = 0, y0 = 0, y1 = 0;

  FIELDGRAD_INLINE bool holds(int x, int y) const { return x >= x0 && x < x1 && y >= y0 && y < y1; }
  FIELDGRAD_INLINE bool empty() const { return x0 >= x1 || y0 >= y1; }
  FIELDGRAD_INLINE int columns() const { return (x1 - x0) / 4; }

  FIELDGRAD_INLINE Window shrunk(int by) const {
    const int packs = 4 * divide_up(by, 4);
    return {x0 + packs, x1 - packs, y0 + by, y1 - by};
  }

  static Window plain(const WaveLattice& lattice) {
    const WaveAxis(&axes)[3] = lattice.axes;
    return {axes[0].plain_low, axes[0].plain_high, axes[1].plain_low, axes[1].plain_high};
  }

  int blocks_around(const WaveLattice& lattice) const {
    return divide_up(
        divide_up(lattice.axes[0].points, 4) * lattice.axes[1].points - columns() * (y1 - y0),
        plane_threads);
  }

  /// The place of one of the packs that lie outside it, unless there are not so many.
  FIELDGRAD_INLINE bool find_around(const WaveLattice& lattice, int item, int& x, int& y) const {
    const int across = divide_up(lattice.axes[0].points, 4), beside = across - columns();
    const int in_whole_rows = across * (lattice.axes[1].points - (y1 - y0));
    if (item < in_whole_rows) {
      x = item % across * 4;
      y = item / across;
      y += y >= y0 ? y1 - y0 : 0;
      return true;
    }
    x = (item - in_whole_rows) % beside * 4;
    x += x >= x0 ? x1 - x0 : 0;
    y = y0 + (item - in_whole_rows) / beside;
    return y < y1;
  }
};

}  // namespace fieldgrad::cuda
