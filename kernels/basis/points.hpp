// Work on a product of points along each axis, for kernels/loops.hpp.
#pragma once

#include "kernels/voxel/laws.hpp"
#ifndef __CUDACC__
#include "kernels/cpu/parallel.hpp"
#endif

namespace fieldgrad {

/// A matrix whose rows each have `width` entries, from a column of their own.
struct BandRows {
  const int* first;
  const double* entries;
  int rows, columns, width;
};

/// Applies one along the middle axis of [outer][column][inner]. Each item is `run` entries of the
/// inner axis, over (those, row, outer).
struct ApplyFilters {
  static constexpr Index cpu_block = 64;
  static constexpr int longest_run = 256;
  BandRows band;
  const double* in;
  Index inner;
  int run;
  double* out;

  FIELDGRAD_INLINE void operator()(int part, int row, int outer) const {
    const Index start = Index{part} * run;
    const double* from = in + (Index{outer} * band.columns + band.first[row]) * inner + start;
    const double* entries = band.entries + Index{row} * band.width;
    double* to = out + (Index{outer} * band.rows + row) * inner + start;
    const auto count = static_cast<int>(smaller<Index>(run, inner - start));
    int at = 0;
#ifndef __CUDACC__
    const auto across = [&]<int Lanes, int Vectors>() {
      for (; at + Lanes * Vectors <= count; at += Lanes * Vectors) {
        cpu::Vector<double, Lanes> sums[Vectors] = {};
        for (int k = 0; k < band.width; ++k) {
          FIELDGRAD_UNROLL
          for (int i = 0; i < Vectors; ++i)
            sums[i] += entries[k] * cpu::load<double, Lanes>(from + k * inner + at + i * Lanes);
        }
        FIELDGRAD_UNROLL
        for (int i = 0; i < Vectors; ++i) cpu::store(to + at + i * Lanes, sums[i]);
      }
    };
    if (inner == 1 && band.width % 2 == 0) {
      cpu::Vector<double, 2> sums{};
      for (int k = 0; k < band.width; k += 2)
        sums += cpu::load<double, 2>(entries + k) * cpu::load<double, 2>(from + k);
      *to = sums[0] + sums[1];
      return;
    }
    across.template operator()<8, 4>();
    across.template operator()<4, 1>();
#endif
    for (; at < count; ++at) {
      double sum = 0;
      for (int k = 0; k < band.width; ++k) sum += entries[k] * from[k * inner + at];
      to[at] = sum;
    }
  }
};

/// Quadrature points in some layers of cells. Each cell has `each` along an axis, in turn.
struct CellPoints {
  Extents points, cells;
  int each[3];
  /// For each axis and point: the length that it stands for, and one over the Jacobian.
  const double *lengths[3], *inverses[3];
  /// A factor on the material at each point. Rows are so far apart, which is zero if all are alike.
  const double* grading;
  Index grading_pitch;
  /// [constant][cell], from the first of these cells.
  const double* constants;
  Index constant_stride;

  /// Its share of the volume. It turns `slopes`, [axis][component][point], into a gradient.
  template <int C, int D>
  FIELDGRAD_INLINE double read(const double* const* slopes, int x, int y, int z,
                               double (&gradient)[C][D], double (&inverse)[D]) const {
    const Index at = points.at(x, y, z);
    double volume = grading[(Index{z} * points.y + y) * grading_pitch + x];
    FIELDGRAD_UNROLL
    for (int d = 0; d < D; ++d) {
      const int n = d == 0 ? x : d == 1 ? y : z;
      volume *= lengths[d][n];
      inverse[d] = inverses[d][n];
      FIELDGRAD_UNROLL
      for (int c = 0; c < C; ++c) gradient[c][d] = slopes[d][c * points.count() + at] * inverse[d];
    }
    return volume;
  }
};

/// Over the points: from the slopes along each axis to what does work on them. It may be in place.
template <class Law>
struct PointFlux {
  CellPoints at;
  /// The cell of each point along x.
  const int* cell_of;
  const double* slopes[3];
  double* out[3];

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    double gradient[Law::components][Law::dimension], flux[Law::components][Law::dimension];
    double inverse[Law::dimension], constants[Law::constants];
    const double volume = at.read(slopes, x, y, z, gradient, inverse);
    const double* own = at.constants + at.cells.at(0, y / at.each[1], z / at.each[2]);
    FIELDGRAD_UNROLL
    for (int k = 0; k < Law::constants; ++k)
      constants[k] = own[k * at.constant_stride + cell_of[x]];
    Law::template flux<0>(constants, gradient, flux);
    FIELDGRAD_UNROLL
    for (int n = 0; n < Law::components * Law::dimension; ++n) {
      const int c = n / Law::dimension, d = n % Law::dimension;
      out[d][c * at.points.count() + at.points.at(x, y, z)] = volume * inverse[d] * flux[c][d];
    }
  }
};

/// Over the cells: the work of one field's flux on another's gradient, for each constant at one and
/// the others at zero. `out` is laid out as the constants.
template <class Law>
struct WorkOfCells {
  static constexpr Index cpu_block = 64;
  CellPoints at;
  const double *slopes[3], *others[3];
  double* out;

  FIELDGRAD_INLINE void operator()(int i, int j, int k) const {
    for (int constant = 0; constant < Law::constants; ++constant) {
      double unit[Law::constants], sum = 0;
      FIELDGRAD_UNROLL
      for (int n = 0; n < Law::constants; ++n) unit[n] = n == constant ? 1 : 0;
      for (int z = k * at.each[2]; z < (k + 1) * at.each[2]; ++z) {
        for (int y = j * at.each[1]; y < (j + 1) * at.each[1]; ++y) {
          for (int x = i * at.each[0]; x < (i + 1) * at.each[0]; ++x) sum += work(unit, x, y, z);
        }
      }
      out[constant * at.constant_stride + at.cells.at(i, j, k)] = sum;
    }
  }

 private:
  FIELDGRAD_INLINE double work(const double (&constants)[Law::constants], int x, int y,
                               int z) const {
    double gradient[Law::components][Law::dimension], flux[Law::components][Law::dimension];
    double inverse[Law::dimension], sum = 0;
    const double volume = at.read(slopes, x, y, z, gradient, inverse);
    Law::template flux<0>(constants, gradient, flux);
    at.read(others, x, y, z, gradient, inverse);
    FIELDGRAD_UNROLL
    for (int n = 0; n < Law::components * Law::dimension; ++n)
      sum += flux[n / Law::dimension][n % Law::dimension] *
             gradient[n / Law::dimension][n % Law::dimension];
    return volume * sum;
  }
};

}  // namespace fieldgrad
