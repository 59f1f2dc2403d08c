// What the derivatives of a solve need from each cell, for kernels/loops.hpp.
#pragma once

#include "kernels/voxel/cell_kernels.hpp"
#include "kernels/voxel/neo_hookean.hpp"

namespace fieldgrad {

/// Cells from `first_x` on, whose upper nodes along x lie `next_x` after their lower ones. The
/// last cells of periodic rows are a range of their own, so that the rest can be vectorised.
struct CellRange {
  Lattice lattice;
  int first_x;
  Index next_x;

  FIELDGRAD_INLINE Index cell(int x, int y, int z) const {
    return lattice.cells.at(0, y, z) + first_x + x;
  }

  FIELDGRAD_INLINE Index node(int x, int y, int z, int corner) const {
    return lattice.node_at(0, y, z, corner & 6) + (first_x + (corner & 1) * next_x) + x;
  }
};

/// A field on nodes, and a uniform gradient that adds to it: [component][axis].
struct NodeField {
  const double* values = nullptr;
  double gradient[3][3] = {};
};

/// Each cell's work, on the field `weights`, of the forces that a kernel makes from `in` with the
/// given constants. Forces are linear in the constants, so with a unit vector for those it is the
/// derivative for one of them.
template <class Kernel>
struct CellWork {
  static constexpr Index cpu_block = 2048;
  static constexpr int corners = Kernel::corners;
  CellRange range;
  Kernel kernel;
  double constants[Kernel::constants];
  NodeField in, weights;
  const double* solid;  ///< Zero in void cells. Only a nonlinear kernel needs it.
  double* out;

  template <int C>
  FIELDGRAD_INLINE void gather(const NodeField& field, int x, int y, int z,
                               double (&modes)[C][corners]) const {
    FIELDGRAD_UNROLL
    for (int c = 0; c < C; ++c) {
      FIELDGRAD_UNROLL
      for (int m = 0; m < corners; ++m)
        modes[c][m] = field.values[c * range.lattice.nodes.count() + range.node(x, y, z, m)];
      to_modes(modes[c]);
      FIELDGRAD_UNROLL
      for (int d = 0; d < Kernel::dimension; ++d)
        modes[c][1 << d] += field.gradient[c][d] * range.lattice.spacing[d] * (0.5 * corners);
    }
  }

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    double modes[Kernel::inputs][corners];
    double forces[Kernel::outputs][corners];
    double against[Kernel::outputs][corners];
    gather(in, x, y, z, modes);
    run_cell(kernel, modes, constants, forces);
    gather(weights, x, y, z, against);
    double work = 0;
    FIELDGRAD_UNROLL
    for (int n = 0; n < Kernel::outputs * corners; ++n)
      work += forces[n / corners][n % corners] * against[n / corners][n % corners];
    const Index cell = range.cell(x, y, z);
    out[cell] = Kernel::nonlinear && solid[cell] == 0 ? 0 : work;
  }
};

/// A weighted sum of the values at each cell's corners, on a lattice that is not periodic.
template <int D>
struct FilterCorners {
  Lattice lattice;
  double weight[8];
  const double* in;
  double* out;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    double sum = 0;
    FIELDGRAD_UNROLL
    for (int m = 0; m < 1 << D; ++m)
      sum += weight[m] * in[lattice.nodes.at(m & 1, y + (m >> 1 & 1), z + (m >> 2)) + x];
    out[lattice.cells.at(0, y, z) + x] = sum;
  }
};

/// Its transpose.
template <int D>
struct SpreadToCorners : FilterCorners<D> {
  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    const Extents cells = this->lattice.cells;
    double sum = 0;
    FIELDGRAD_UNROLL
    for (int m = 0; m < 1 << D; ++m) {
      const int i = x - (m & 1), j = y - (m >> 1 & 1), k = z - (m >> 2);
      if (i >= 0 && j >= 0 && k >= 0 && i < cells.x && j < cells.y && k < cells.z)
        sum += this->weight[m] * this->in[cells.at(i, j, k)];
    }
    this->out[this->lattice.nodes.at(x, y, z)] = sum;
  }
};

}  // namespace fieldgrad
