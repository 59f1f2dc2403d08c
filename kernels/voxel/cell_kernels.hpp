// The cell kernels of linear problems. See CellKernel.
#pragma once

#include "kernels/voxel/element.hpp"
#include "kernels/voxel/laws.hpp"

namespace fieldgrad {

// Adds the forces of the gradient's coefficients of xi^S, xi^(S + 1) and so on.
template <class Law, bool Cubic, unsigned S, class V, class T, int C, int M>
FIELDGRAD_INLINE void add_mode_forces(const V (&modes)[C][M], const V (&constants)[Law::constants],
                                      const CellShape<T>& shape, V (&forces)[C][M]) {
  constexpr int dimension = Law::dimension;
  constexpr int order = order_of(S);
  V scaled[Law::constants];
  FIELDGRAD_UNROLL
  for (int k = 0; k < Law::constants; ++k) {
    scaled[k] = Cubic ? constants[k] * shape.weight[order] : constants[k];
  }
  V gradient[C][dimension];
  V flux[C][dimension];
  FIELDGRAD_UNROLL
  for (int n = 0; n < C * dimension; ++n) {
    const int i = n / dimension;
    const int d = n % dimension;
    const V mode = modes[i][S | 1U << d];
    gradient[i][d] = S >> d & 1U ? nothing<V>() : Cubic ? mode : mode * shape.slope[order][d];
  }
  Law::template flux<S>(scaled, gradient, flux);
  FIELDGRAD_UNROLL
  for (int n = 0; n < C * dimension; ++n) {
    const int i = n / dimension;
    const int d = n % dimension;
    if (S >> d & 1U) continue;
    forces[i][S | 1U << d] += Cubic ? flux[i][d] : flux[i][d] * shape.slope[order][d];
  }
  if constexpr (S + 2 < M) add_mode_forces<Law, Cubic, S + 1>(modes, constants, shape, forces);
}

/// K u: the derivative of the cell's energy with respect to each mode. It is exact, and so equals
/// Gauss quadrature with two points per axis.
template <class Law, class T, bool Cubic = false>
struct Stiffness : CellKernel<Law::dimension, Law::components, Law::components, Law::constants, T,
                              !Law::isotropic> {
  CellShape<T> shape;

  explicit Stiffness(const Lattice& lattice) : shape(lattice) {}

  template <class V, int C, int M>
  FIELDGRAD_INLINE void operator()(const V (&modes)[C][M], const V (&values)[Law::constants],
                                   V (&forces)[C][M]) const {
    add_mode_forces<Law, Cubic, 0>(modes, values, shape, forces);
  }
};

/// Gives each corner of a cell the cell's constant, so that nodes get the sum over their cells.
template <int D>
struct Spread : CellKernel<D, 0, 1, 1, float> {
  template <class V, int M>
  FIELDGRAD_INLINE void operator()(const V (& /*modes*/)[1][M], const V (&value)[1],
                                   V (&forces)[1][M]) const {
    forces[0][0] = value[0];
  }
};

/// -K times the field of a uniform gradient, which a periodic lattice could not hold.
template <class Law>
struct GradientLoad
    : CellKernel<Law::dimension, 0, Law::components, Law::constants, double, !Law::isotropic> {
  double gradient[Law::components][Law::dimension];
  double face_share[Law::dimension];  ///< Of a corner in the cell's face across each axis.

  GradientLoad(const Lattice& lattice, const double (&uniform)[3][3]) {
    for (int d = 0; d < Law::dimension; ++d) {
      face_share[d] = 2 * lattice.cell_volume() / (lattice.spacing[d] * lattice.corners());
      for (int i = 0; i < Law::components; ++i) gradient[i][d] = uniform[i][d];
    }
  }

  template <class V, int C, int M>
  FIELDGRAD_INLINE void operator()(const V (& /*modes*/)[1][M], const V (&values)[Law::constants],
                                   V (&forces)[C][M]) const {
    constexpr int axes = Law::dimension;
    V lanes[C][axes];
    V flux[C][axes];
    FIELDGRAD_UNROLL
    for (int n = 0; n < C * axes; ++n)
      lanes[n / axes][n % axes] = broadcast<V>(gradient[n / axes][n % axes]);
    Law::template flux<0>(values, lanes, flux);
    FIELDGRAD_UNROLL
    for (int n = 0; n < C * axes; ++n) {
      forces[n / axes][1 << n % axes] = -face_share[n % axes] * flux[n / axes][n % axes];
    }
  }
};

/// The load of thermal strain. Its input is the rise in temperature, and its constants are the
/// stress that one degree would take to undo.
template <int D>
struct ThermalLoad : CellKernel<D, 1, D, triangle(D), double, true> {
  double weight[3][3];  ///< As CellShape::slope.

  explicit ThermalLoad(const Lattice& lattice) {
    double integral = lattice.cell_volume() / lattice.corners();
    for (int order = 0; order < 3; ++order, integral /= 3) {
      for (int d = 0; d < 3; ++d)
        weight[order][d] = 2 * integral / (lattice.spacing[d] * lattice.corners());
    }
  }

  template <class V, int M>
  FIELDGRAD_INLINE void operator()(const V (&rise)[1][M], const V (&stress)[triangle(D)],
                                   V (&forces)[D][M]) const {
    FIELDGRAD_UNROLL
    for (int n = 0; n < M * D; ++n) {
      const int s = n / D;
      const int d = n % D;
      if (s >> d & 1) continue;
      const V part = rise[0][s] * weight[order_of(s)][d];
      FIELDGRAD_UNROLL
      for (int i = 0; i < D; ++i) forces[i][s | 1 << d] += part * stress[voigt(D, i, d)];
    }
  }
};

template <int D>
struct ThermalLoadTransposed : CellKernel<D, D, 1, triangle(D), double, true> {
  ThermalLoad<D> load;

  explicit ThermalLoadTransposed(const Lattice& lattice) : load(lattice) {}

  template <class V, int M>
  FIELDGRAD_INLINE void operator()(const V (&modes)[D][M], const V (&stress)[triangle(D)],
                                   V (&rise)[1][M]) const {
    FIELDGRAD_UNROLL
    for (int n = 0; n < M * D; ++n) {
      const int s = n / D;
      const int d = n % D;
      FIELDGRAD_UNROLL
      for (int i = 0; i < D; ++i) {
        if ((s >> d & 1) == 0)
          rise[0][s] += modes[i][s | 1 << d] * stress[voigt(D, i, d)] * load.weight[order_of(s)][d];
      }
    }
  }
};

}  // namespace fieldgrad
