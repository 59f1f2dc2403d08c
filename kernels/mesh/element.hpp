// One element's strain energy, and its derivatives for the nodes' values and positions.
#pragma once

#include "kernels/mesh/dual.hpp"
#include "kernels/voxel/laws.hpp"

namespace fieldgrad {

/// A corner's coordinate on the unit square or cube, in Gmsh's order.
FIELDGRAD_INLINE constexpr int box_corner(int corner, int axis) {
  return (axis == 0 ? corner ^ corner >> 1 : corner >> axis) & 1;
}

/// A corner's shape function on the unit simplex or box or, unless `along` is negative, its
/// derivative along that axis.
FIELDGRAD_INLINE constexpr double reference_shape(int dimension, bool simplex, int corner,
                                                  int along, const double* at) {
  if (simplex && along >= 0) return corner == 0 ? -1 : corner == along + 1 ? 1 : 0;
  if (simplex && corner > 0) return at[corner - 1];
  double value = 1;
  for (int d = 0; d < dimension; ++d) {
    const bool upper = box_corner(corner, d) != 0;
    value = simplex ? value - at[d]
                    : value * (d == along ? (upper ? 1 : -1)
                               : upper    ? at[d]
                                          : 1 - at[d]);
  }
  return value;
}

/// How elements are integrated. A simplex needs one point. A box takes two or three of Gauss's
/// along each axis.
struct Quadrature {
  double thickness = 1;
  bool three_points = false;
};

template <int D, bool Simplex>
struct CellType {
  static constexpr int dimension = D, corners = Simplex ? D + 1 : 1 << D;
  static constexpr bool simplex = Simplex;

  FIELDGRAD_INLINE static int points(Quadrature rule) {
    return Simplex ? 1 : !rule.three_points ? corners : D == 2 ? 9 : 27;
  }
};

template <class Law>
struct LinearEnergy {
  using Material = Law;
  static constexpr int components = Law::components, constants = Law::constants;
  static constexpr bool large = false;

  /// Returns the energy per volume.
  template <class V, int C, int D>
  FIELDGRAD_INLINE static V at(const V (&values)[constants], const V (&gradient)[C][D],
                               V (&stress)[C][D]) {
    Law::template flux<0>(values, gradient, stress);
    V work = nothing<V>();
    FIELDGRAD_UNROLL
    for (int n = 0; n < C * D; ++n) work += stress[n / D][n % D] * gradient[n / D][n % D];
    return work * 0.5;
  }
};

template <int D>
struct NeoHookeanEnergy {
  static constexpr int components = D, constants = 2;
  static constexpr bool large = true;

  template <class V>
  FIELDGRAD_INLINE static V at(const V (&lame)[2], const V (&gradient)[D][D], V (&stress)[D][D]) {
    const Deformation<D, double, V> state(gradient);
    state.stress(lame, gradient, stress);
    return state.energy(lame, gradient);
  }
};

/// Returns the determinant, and sets `inverse`.
template <class V, int D>
FIELDGRAD_INLINE V invert(const V (&m)[D][D], V (&inverse)[D][D]) {
  V determinant = nothing<V>();
  FIELDGRAD_UNROLL
  for (int n = 0; n < D * D; ++n) {
    const int i = n / D, j = n % D;
    if constexpr (D == 1) inverse[0][0] = 1;
    if constexpr (D == 2) inverse[j][i] = i == j ? m[1 - i][1 - j] : -m[1 - i][1 - j];
    if constexpr (D == 3)
      inverse[j][i] = m[(i + 1) % 3][(j + 1) % 3] * m[(i + 2) % 3][(j + 2) % 3] -
                      m[(i + 1) % 3][(j + 2) % 3] * m[(i + 2) % 3][(j + 1) % 3];
    if (i == 0) determinant += m[0][j] * inverse[j][0];
  }
  const V per = 1 / determinant;
  FIELDGRAD_UNROLL
  for (int n = 0; n < D * D; ++n) inverse[n / D][n % D] = inverse[n / D][n % D] * per;
  return determinant;
}

/// The shape functions' derivatives at one point of quadrature, as a map and its transpose.
template <class Cell>
struct Slopes {
  static constexpr int axes = Cell::dimension, corners = Cell::corners;
  double at[axes];
  double weight;

  FIELDGRAD_INLINE Slopes(Quadrature rule, int point) : weight(rule.thickness) {
    FIELDGRAD_UNROLL
    for (int d = 0; d < axes; ++d) {
      const int place = rule.three_points ? point % 3 - 1 : 2 * (point % 2) - 1;
      point = rule.three_points ? point / 3 : point / 2;
      at[d] = 0.5 + place * (rule.three_points ? 0.38729833462074169 : 0.28867513459481288);
      weight *= Cell::simplex        ? 1.0 / (d + 1)
                : !rule.three_points ? 0.5
                : place == 0         ? 8.0 / 18
                                     : 5.0 / 18;
    }
  }

  template <class V, int Rows>
  FIELDGRAD_INLINE void differentiate(const V (&nodal)[Rows][corners], V (&out)[Rows][axes]) const {
    FIELDGRAD_UNROLL
    for (int n = 0; n < Rows * axes; ++n) {
      const int i = n / axes, k = n % axes;
      // Differences keep their digits far from the origin.
      out[i][k] = nothing<V>();
      FIELDGRAD_UNROLL
      for (int a = 1; a < corners; ++a) {
        if (!Cell::simplex || a == k + 1)
          out[i][k] += (nodal[i][a] - nodal[i][0]) * reference_shape(axes, Cell::simplex, a, k, at);
      }
    }
  }

  /// Adds the forces of a stress. `inverse` is the Jacobian's, times the point's volume.
  template <class V, int Rows>
  FIELDGRAD_INLINE void add_forces(const V (&stress)[Rows][axes], const V (&inverse)[axes][axes],
                                   V (*forces)[corners]) const {
    FIELDGRAD_UNROLL
    for (int n = 0; n < Rows * axes; ++n) {
      const int i = n / axes, k = n % axes;
      V along = nothing<V>();
      FIELDGRAD_UNROLL
      for (int d = 0; d < axes; ++d) along += stress[i][d] * inverse[k][d];
      FIELDGRAD_UNROLL
      for (int a = 0; a < corners; ++a) {
        if (!Cell::simplex || a == 0 || a == k + 1)
          forces[i][a] += along * reference_shape(axes, Cell::simplex, a, k, at);
      }
    }
  }
};

/// Returns the energy. The first rows of `forces` are its derivatives for the values. If there are
/// more, they are those for the positions: the forces of Eshelby's stress, W I - (grad u)^T P.
template <class Cell, class Energy, class V, int D, int N, int C, int Rows>
FIELDGRAD_INLINE V element_energy(const V (&positions)[D][N], const V (&values)[C][N],
                                  const V (&constants)[Energy::constants], Quadrature rule,
                                  V (&forces)[Rows][N]) {
  FIELDGRAD_UNROLL
  for (int n = 0; n < Rows * N; ++n) forces[n / N][n % N] = nothing<V>();
  V energy = nothing<V>();
  const int points = Cell::points(rule);
  FIELDGRAD_ROLLED
  for (int point = 0; point < points; ++point) {
    const Slopes<Cell> slopes(rule, point);
    V jacobian[D][D], inverse[D][D], local[C][D], gradient[C][D], stress[C][D];
    slopes.differentiate(positions, jacobian);
    slopes.differentiate(values, local);
    const V volume = invert(jacobian, inverse) * slopes.weight;
    FIELDGRAD_UNROLL
    for (int n = 0; n < C * D; ++n) {
      gradient[n / D][n % D] = nothing<V>();
      FIELDGRAD_UNROLL
      for (int k = 0; k < D; ++k) gradient[n / D][n % D] += local[n / D][k] * inverse[k][n % D];
    }
    const V density = Energy::at(constants, gradient, stress);
    energy += density * volume;
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * D; ++n) inverse[n / D][n % D] = inverse[n / D][n % D] * volume;
    slopes.add_forces(stress, inverse, forces);
    if constexpr (Rows > C) {
      V eshelby[D][D];
      FIELDGRAD_UNROLL
      for (int n = 0; n < D * D; ++n) {
        eshelby[n / D][n % D] = n / D == n % D ? density : nothing<V>();
        FIELDGRAD_UNROLL
        for (int i = 0; i < C; ++i) eshelby[n / D][n % D] += -gradient[i][n / D] * stress[i][n % D];
      }
      slopes.add_forces(eshelby, inverse, forces + C);
    }
  }
  return energy;
}

/// Calls `visitor` with the energy that a law names, in a mesh's own dimension.
template <int D, class Visitor>
void visit_energy(LawKind law, bool large, const Visitor& visitor) {
  if constexpr (D > 1) {
    if (large) return visitor(NeoHookeanEnergy<D>{});
    if (!law.isotropic && law.solid) return visitor(LinearEnergy<AnisotropicElasticity<D>>{});
    if (!law.isotropic) return visitor(LinearEnergy<AnisotropicConduction<D>>{});
  }
  if (law.solid) return visitor(LinearEnergy<Elasticity<D>>{});
  visitor(LinearEnergy<Conduction<D>>{});
}

/// Calls `visitor` with a CellType.
template <class Visitor>
void visit_cell_type(int dimension, bool simplex, const Visitor& visitor) {
  if (dimension == 1) return visitor(CellType<1, true>{});
  if (dimension == 2) return simplex ? visitor(CellType<2, true>{}) : visitor(CellType<2, false>{});
  simplex ? visitor(CellType<3, true>{}) : visitor(CellType<3, false>{});
}

}  // namespace fieldgrad
