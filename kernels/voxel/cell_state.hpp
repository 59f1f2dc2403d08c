// What a solution means in each cell: strain, stress, flux and energy.
#pragma once

#include <cmath>

#include "kernels/voxel/materials.hpp"
#include "kernels/voxel/neo_hookean.hpp"

namespace fieldgrad {

/// At a cell's centre, in Voigt's order with a tensor's shears. For heat, `strain` is the
/// temperature's gradient and `stress` the heat flux.
struct CellState {
  double strain[6];
  double stress[6];
  double normal_stress;  ///< zz, in 2D.
  double energy;         ///< The exact mean over the cell, per volume.
};

/// A solved field and all that is needed to interpret it.
struct SolvedField {
  Lattice lattice;
  CellMaterials materials;
  const double* u = nullptr;
  double offset = 0;  ///< Added to u.
  /// Added to the gradient of u, [component][axis].
  double gradient[3][3] = {};
  /// The rise in temperature is the sum of these. The first is on nodes, and may be null.
  const double* rise = nullptr;
  double uniform_rise = 0;
  /// Null, or in place of those of linear elements: the gradient and then the energy,
  /// [entry][cell].
  const double* centres = nullptr;

  /// What the offset and the gradient add to a component, at a position counted in cells.
  FIELDGRAD_INLINE double uniform_part(int c, double x, double y, double z) const {
    return offset + gradient[c][0] * lattice.spacing[0] * x +
           gradient[c][1] * lattice.spacing[1] * y + gradient[c][2] * lattice.spacing[2] * z;
  }
};

/// The linear law of one cell.
template <class Law>
struct LinearPoint {
  static constexpr int dimension = Law::dimension, components = Law::components;
  const CellMaterials& materials;
  const PhaseRow& row;
  Index cell;
  double constants[Law::constants];
  double free_strain[dimension][dimension] = {};

  FIELDGRAD_INLINE LinearPoint(const CellMaterials& all, const PhaseRow& its_row, Index index,
                               bool warmed)
      : materials(all), row(its_row), cell(index) {
    materials.constants<Law>(row, cell, constants);
    if (warmed) materials.free_strain(row, cell, free_strain);
  }

  /// For a gradient, and a rise in temperature.
  FIELDGRAD_INLINE CellState state(const double (&total)[components][dimension],
                                   double rise) const {
    double elastic[components][dimension];
    double flux[components][dimension];
    FIELDGRAD_UNROLL
    for (int n = 0; n < components * dimension; ++n) {
      const int i = n / dimension, d = n % dimension;
      elastic[i][d] = Law::solid ? total[i][d] - free_strain[i][d] * rise : total[i][d];
    }
    Law::template flux<0>(constants, elastic, flux);
    CellState state{};
    FIELDGRAD_UNROLL
    for (int n = 0; n < components * dimension; ++n) {
      const int i = n / dimension, d = n % dimension;
      const int entry = components == 1 ? d : voigt(dimension, i, d);
      state.energy += flux[i][d] * elastic[i][d] / 2;
      state.strain[entry] += components == 1 || i == d ? total[i][d] : total[i][d] / 2;
      state.stress[entry] = Law::solid ? flux[i][d] : -flux[i][d];
    }
    if (components == 2) {
      state.energy += materials.held_energy(row, cell) * rise * rise;
      state.normal_stress = materials.normal_stress(row, cell, state.strain, rise);
    }
    return state;
  }
};

template <class Law>
struct LinearState {
  static constexpr int dimension = Law::dimension, components = Law::components;

  template <bool Energy>
  FIELDGRAD_INLINE static CellState at(const SolvedField& field, const PhaseRow& row, int x, int y,
                                       int z) {
    constexpr int corners = 1 << dimension;
    double modes[components][corners];
    double rise[1][corners] = {};
    gather_modes(field.lattice, field.u, x, y, z, modes);
    const bool warmed = Law::solid && (field.rise != nullptr || field.uniform_rise != 0);
    if (warmed && field.rise != nullptr) gather_modes(field.lattice, field.rise, x, y, z, rise);
    rise[0][0] += field.uniform_rise * corners;
    const LinearPoint<Law> point(field.materials, row, field.lattice.cells.at(x, y, z), warmed);

    CellState state{};
    constexpr int terms = Energy ? corners : 1;
    FIELDGRAD_UNROLL
    for (int s = 0; s < terms; ++s) {
      double total[components][dimension];
      FIELDGRAD_UNROLL
      for (int n = 0; n < components * dimension; ++n) {
        const int i = n / dimension, d = n % dimension;
        total[i][d] =
            s >> d & 1 ? 0 : modes[i][s | 1 << d] * (2 / (field.lattice.spacing[d] * corners));
        if (s == 0) total[i][d] += field.gradient[i][d];
        if (s == 0 && field.centres != nullptr)
          total[i][d] = field.centres[n * field.lattice.cells.count() + point.cell];
      }
      const CellState term = point.state(total, rise[0][s] / corners);
      if (s == 0) state = term;
      // Times the mean square of its monomial.
      if (s > 0)
        state.energy += term.energy * (order_of(s) == 1   ? 1. / 3
                                       : order_of(s) == 2 ? 1. / 9
                                                          : 1. / 27);
    }
    if (field.centres != nullptr)
      state.energy =
          field.centres[components * dimension * field.lattice.cells.count() + point.cell];
    return state;
  }
};

/// Green-Lagrange strain and Cauchy stress. The energy is per undeformed volume.
template <int D>
struct NeoHookeanState {
  static constexpr int dimension = D, components = D;

  template <bool Energy>
  FIELDGRAD_INLINE static CellState at(const SolvedField& field, const PhaseRow& row, int x, int y,
                                       int z) {
    const GaussPoints<D, double> points(field.lattice);
    double modes[D][1 << D];
    double lame[2];
    double h[D][D];
    gather_modes(field.lattice, field.u, x, y, z, modes);
    field.materials.constants<Elasticity<D>>(row, field.lattice.cells.at(x, y, z), lame);
    double energy = 0;
    for (int q = 0; Energy && q < points.count; ++q) {
      points.gradient(q, modes, h);
      energy += Deformation<D, double, double>(h).energy(lame, h) / points.count;
    }
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * D; ++n)
      h[n / D][n % D] = modes[n / D][1 << n % D] * points.slope[n % D];
    CellState state = at(lame, h);
    state.energy = energy;
    return state;
  }

  /// Without its energy.
  FIELDGRAD_INLINE static CellState at(const double (&lame)[2], const double (&h)[D][D]) {
    CellState state{};
    const Deformation<D, double, double> centre(h);
    const double pressure = lame[1] * centre.log_volume;
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * D; ++n) {
      const int i = n / D, j = n % D;
      double right = h[i][j] + h[j][i];  // F^T F - I
      double left = right;               // F F^T - I
      FIELDGRAD_UNROLL
      for (int k = 0; k < D; ++k) {
        right += h[k][i] * h[k][j];
        left += h[i][k] * h[j][k];
      }
      state.strain[voigt(D, i, j)] = right / 2;
      state.stress[voigt(D, i, j)] =
          (lame[0] * left + (i == j ? pressure : 0)) / (1 + centre.volume_change);
    }
    state.normal_stress = pressure / (1 + centre.volume_change);
    return state;
  }
};

/// For heat, the size of the flux.
template <int D, int C>
FIELDGRAD_INLINE double von_mises(const CellState& state) {
  const double* s = state.stress;
  if (C == 1) return sqrt(s[0] * s[0] + s[1] * s[1] + s[2] * s[2]);
  const double zz = D == 2 ? state.normal_stress : s[2];
  const double shear = D == 2 ? s[2] * s[2] : s[3] * s[3] + s[4] * s[4] + s[5] * s[5];
  return sqrt(
      ((s[0] - s[1]) * (s[0] - s[1]) + (s[1] - zz) * (s[1] - zz) + (zz - s[0]) * (zz - s[0])) / 2 +
      3 * shear);
}

/// The eigenvalues of a symmetric tensor, largest first.
template <int D>
FIELDGRAD_INLINE void principal_values(const double (&t)[6], double* out) {
  if constexpr (D == 1) {
    out[0] = t[0];
  } else if constexpr (D == 2) {
    const double radius = hypot((t[0] - t[1]) / 2, t[2]);
    out[0] = (t[0] + t[1]) / 2 + radius;
    out[1] = (t[0] + t[1]) / 2 - radius;
  } else {
    const double mean = (t[0] + t[1] + t[2]) / 3;
    double b[6] = {t[0] - mean, t[1] - mean, t[2] - mean, t[3], t[4], t[5]};
    const double size = sqrt((b[0] * b[0] + b[1] * b[1] + b[2] * b[2]) / 6 +
                             (b[3] * b[3] + b[4] * b[4] + b[5] * b[5]) / 3);
    const double per_size = size > 0 ? 1 / size : 0;
    FIELDGRAD_UNROLL
    for (double& entry : b) entry *= per_size;
    const double determinant = b[0] * b[1] * b[2] + 2 * b[3] * b[4] * b[5] - b[0] * b[3] * b[3] -
                               b[1] * b[4] * b[4] - b[2] * b[5] * b[5];
    const double cosine = cos(acos(smaller(larger(determinant / 2, -1.0), 1.0)) / 3);
    const double sine = sqrt(3 * (1 - cosine * cosine));  // Times the root of 3.
    out[0] = mean + 2 * size * cosine;
    out[1] = mean - size * (cosine - sine);
    out[2] = mean - size * (cosine + sine);
  }
}

}  // namespace fieldgrad
