// The stiffness of one multilinear cell as three layers: filters, a pointwise law, and the
// transposed filters. See docs/architecture.md.
//
// A mode is a set of axes, held as bits. The filters take a difference along its axes and a sum
// along the others, so that u = 2^-D sum_m mode_m prod_{d in m} xi_d with xi in [-1, 1].
#pragma once

#include <cmath>

#include "kernels/voxel/lattice.hpp"

namespace fieldgrad {

/// How many axes a mode has.
FIELDGRAD_INLINE constexpr int order_of(int mode) {
  return (mode & 1) + (mode >> 1 & 1) + (mode >> 2);
}

/// Turns each pair (lower, upper) along an axis into (sum, difference).
template <int Axis, class V, int N>
FIELDGRAD_INLINE void filter(V (&values)[N]) {
  FIELDGRAD_UNROLL
  for (int m = 0; m < N; ++m) {
    if (m >> Axis & 1) continue;
    const V lower = values[m];
    const V upper = values[m + (1 << Axis)];
    values[m] = upper + lower;
    values[m + (1 << Axis)] = upper - lower;
  }
}

template <class V, int N>
FIELDGRAD_INLINE void to_modes(V (&corners)[N]) {
  filter<0>(corners);
  filter<1>(corners);
  if constexpr (N == 8) filter<2>(corners);
}

/// The transposed filter along the highest axis, for a traversal that walks up that axis: `out`
/// is complete for the lower side, and `carried` waits for the next cell.
template <class V, int N>
FIELDGRAD_INLINE void unfilter_and_carry(const V (&modes)[2 * N], V (&carried)[N], V (&out)[N]) {
  FIELDGRAD_UNROLL
  for (int m = 0; m < N; ++m) {
    out[m] = carried[m] + (modes[m] - modes[m + N]);
    carried[m] = modes[m] + modes[m + N];
  }
}

/// The whole transpose of to_modes.
template <class V, int N>
FIELDGRAD_INLINE void to_corners(V (&modes)[N]) {
  FIELDGRAD_UNROLL
  for (int bit = 1; bit < N; bit *= 2) {
    FIELDGRAD_UNROLL
    for (int m = 0; m < N; ++m) {
      if (m & bit) continue;
      const V sum = modes[m];
      modes[m] = sum - modes[m + bit];
      modes[m + bit] = sum + modes[m + bit];
    }
  }
}

/// The cell's shape as the law needs it. The monomials xi^s are orthogonal, with mean square
/// 3^-|s|, so the energy is a sum over s of the law on the gradient's coefficient of xi^s.
template <class T>
struct CellShape {
  /// [|s|][d]: the derivative along d per unit of mode, times the root of xi^s's squared integral.
  T slope[3][3];
  /// The square of `slope`, for cubic cells: it can then scale the constants, which are fewer.
  T weight[3];

  explicit CellShape(const Lattice& lattice) {
    double integral = lattice.cell_volume();
    for (int order = 0; order < 3; ++order, integral /= 3) {
      for (int d = 2; d >= 0; --d) {
        const double value = std::sqrt(integral) * 2 / (lattice.spacing[d] * lattice.corners());
        slope[order][d] = static_cast<T>(value);
        weight[order] = static_cast<T>(value * value);
      }
    }
  }
};

inline bool is_cubic(const Lattice& lattice) {
  return lattice.spacing[0] == lattice.spacing[1] && lattice.spacing[0] == lattice.spacing[2];
}

/// A cell kernel is the middle layer. It takes the modes of `inputs` fields on nodes and the cell's
/// `constants`, and adds to the forces on the modes of `outputs` fields, which start as nothing<V>.
/// The traversals in sweep_cpu.hpp and sweep_cuda.cuh supply the filters on either side.
template <int Dimension, int Inputs, int Outputs, int Constants, class T, bool ByPhase = false>
struct CellKernel {
  using Real = T;
  static constexpr int dimension = Dimension, outputs = Outputs, constants = Constants;
  static constexpr int inputs = Inputs;
  static constexpr int input_rows = Inputs > 0 ? Inputs : 1;  ///< C++ has no empty arrays.
  static constexpr int corners = 1 << Dimension;
  /// Whether its constants may come from a table. If not, they may be proportional.
  static constexpr bool by_phase = ByPhase;
  /// Such a kernel needs many more registers.
  static constexpr bool nonlinear = false;
};

template <class Kernel, class V>
FIELDGRAD_INLINE void run_cell(const Kernel& kernel,
                               const V (&modes)[Kernel::input_rows][Kernel::corners],
                               const V (&constants)[Kernel::constants],
                               V (&forces)[Kernel::outputs][Kernel::corners]) {
  FIELDGRAD_UNROLL
  for (int n = 0; n < Kernel::outputs * Kernel::corners; ++n) {
    forces[n / Kernel::corners][n % Kernel::corners] = nothing<V>();
  }
  kernel(modes, constants, forces);
}

/// The modes of each component of `field` in one cell.
template <int C, int M>
FIELDGRAD_INLINE void gather_modes(const Lattice& lattice, const double* field, int x, int y, int z,
                                   double (&modes)[C][M]) {
  FIELDGRAD_UNROLL
  for (int corner = 0; corner < M; ++corner) {
    const Index node = lattice.node_at(x, y, z, corner);
    FIELDGRAD_UNROLL
    for (int c = 0; c < C; ++c) modes[c][corner] = field[c * lattice.nodes.count() + node];
  }
  FIELDGRAD_UNROLL
  for (int c = 0; c < C; ++c) to_modes(modes[c]);
}

}  // namespace fieldgrad
