// Materials as users state them, cell by cell, and the constants that laws take from them.
#pragma once

#include "kernels/voxel/medium.hpp"

namespace fieldgrad {

struct Isotropic {
  double modulus = 0;  ///< Young's modulus, or the conductivity.
  double poisson = 0;
  double expansion = 0;
};

/// One row of the table of phases. Tensors are on the grid's axes and, in 2D, for its plane.
struct PhaseRow {
  bool solid = false;
  bool isotropic = true;  ///< If so `values` holds, and otherwise all that follows it.
  int group = 0;          ///< Which statistics its cells count towards.
  Isotropic values;
  double matrix[21] = {};        ///< Packed, as Anisotropic takes it.
  double free_strain[6] = {};    ///< Per degree, with engineering shear.
  double normal_stress[4] = {};  ///< In 2D, stress zz per strain xx, yy, xy and per degree.
  double held_energy = 0;  ///< In plane strain, what holding z adds to the energy at one degree.
};

/// These take numbers, or arrays on the tape.
template <class Number>
FIELDGRAD_INLINE Number shear_modulus(const Number& young, const Number& nu) {
  return young / (2 + 2 * nu);
}

template <class Number>
FIELDGRAD_INLINE Number lambda_over_mu(const Number& nu, bool plane_stress) {
  return 2 * nu / (plane_stress ? 1 - nu : 1 - 2 * nu);
}

/// An entry of an isotropic material's matrix. For heat, mu is the conductivity.
FIELDGRAD_INLINE constexpr double isotropic_entry(int normal_strains, int i, int j, double mu,
                                                  double lambda) {
  const bool normal = i < normal_strains && j < normal_strains;
  return (normal ? lambda : 0) + (i != j ? 0 : normal ? 2 * mu : mu);
}

struct CellMaterials {
  const PhaseIndex* phase = nullptr;  ///< Null if every cell is of phase 0.
  const PhaseRow* rows = nullptr;
  /// Where not null, these take the place of the isotropic rows' values, cell by cell.
  const double* modulus = nullptr;
  const double* poisson = nullptr;
  const double* expansion = nullptr;
  bool plane_stress = false;

  FIELDGRAD_INLINE const PhaseRow& row(Index cell) const {
    return rows[phase != nullptr ? phase[cell] : 0];
  }

  FIELDGRAD_INLINE Isotropic isotropic(const PhaseRow& of, Index cell) const {
    if (!of.solid) return {};
    return {modulus != nullptr ? modulus[cell] : of.values.modulus,
            poisson != nullptr ? poisson[cell] : of.values.poisson,
            expansion != nullptr ? expansion[cell] : of.values.expansion};
  }

  template <class Law>
  FIELDGRAD_INLINE void constants(const PhaseRow& of, Index cell,
                                  double (&out)[Law::constants]) const {
    const Isotropic given = isotropic(of, cell);
    const double mu = Law::solid ? shear_modulus(given.modulus, given.poisson) : given.modulus;
    const double lambda = Law::solid ? mu * lambda_over_mu(given.poisson, plane_stress) : 0;
    if constexpr (Law::isotropic) {
      out[0] = mu;
      if constexpr (Law::solid) out[1] = lambda;
    } else {
      FIELDGRAD_UNROLL
      for (int i = 0; i < Law::strains; ++i) {
        FIELDGRAD_UNROLL
        for (int j = 0; j <= i; ++j) {
          const double entry =
              isotropic_entry(Law::components > 1 ? Law::dimension : 0, i, j, mu, lambda);
          out[packed(i, j)] = of.isotropic || !of.solid ? entry : of.matrix[packed(i, j)];
        }
      }
    }
  }

  /// The strain of one degree at which there is no stress, in 2D none in the plane.
  template <int D>
  FIELDGRAD_INLINE void free_strain(const PhaseRow& of, Index cell, double (&out)[D][D]) const {
    const Isotropic given = isotropic(of, cell);
    const double normal = given.expansion * (D == 2 && !plane_stress ? 1 + given.poisson : 1);
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * D; ++n) {
      const int i = n / D, j = n % D;
      out[i][j] =
          of.isotropic ? (i == j ? normal : 0) : of.free_strain[voigt(D, i, j)] / (i == j ? 1 : 2);
    }
  }

  FIELDGRAD_INLINE double held_energy(const PhaseRow& of, Index cell) const {
    if (plane_stress || !of.isotropic) return of.held_energy;
    const Isotropic given = isotropic(of, cell);
    return given.modulus * given.expansion * given.expansion / 2;
  }

  /// Stress zz in 2D, from the strain xx, yy, xy (a tensor's) and the rise in temperature.
  FIELDGRAD_INLINE double normal_stress(const PhaseRow& of, Index cell, const double* strain,
                                        double rise) const {
    if (plane_stress) return 0;
    if (!of.isotropic) {
      const double* per = of.normal_stress;
      return per[0] * strain[0] + per[1] * strain[1] + 2 * per[2] * strain[2] + per[3] * rise;
    }
    const auto [young, nu, alpha] = isotropic(of, cell);
    return young / (1 - 2 * nu) * (nu / (1 + nu) * (strain[0] + strain[1]) - alpha * rise);
  }
};

/// Fills a Medium's values, one cell or with `by_phase` one phase at a time.
template <class Law>
struct FillConstants {
  CellMaterials materials;
  bool by_phase;
  int stored;
  Index count;
  double* out;

  FIELDGRAD_INLINE void operator()(Index i) const {
    double constants[Law::constants];
    materials.constants<Law>(by_phase ? materials.rows[i] : materials.row(i), i, constants);
    FIELDGRAD_UNROLL
    for (int k = 0; k < Law::constants; ++k) {
      if (k < stored) out[k * count + i] = constants[k];
    }
  }
};

/// The constants of ThermalLoad.
template <class Law>
struct FillThermalStress {
  CellMaterials materials;
  Index cells;
  double* out;

  FIELDGRAD_INLINE void operator()(Index cell) const {
    constexpr int axes = Law::dimension;
    const PhaseRow& row = materials.row(cell);
    double constants[Law::constants];
    double strain[axes][axes];
    double stress[axes][axes];
    materials.constants<Law>(row, cell, constants);
    materials.free_strain(row, cell, strain);
    Law::template flux<0>(constants, strain, stress);
    FIELDGRAD_UNROLL
    for (int i = 0; i < axes; ++i) {
      FIELDGRAD_UNROLL
      for (int j = 0; j <= i; ++j) out[voigt(axes, i, j) * cells + cell] = stress[i][j];
    }
  }
};

}  // namespace fieldgrad
