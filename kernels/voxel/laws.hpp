// Linear material laws: from the gradient of a field to its flux. For heat the flux is k grad T;
// for solids it is the stress. V is a scalar, or a SIMD vector with one cell in each lane.
//
// `flux<Absent>` need not read, nor write, the columns whose bits are set in Absent. Those of the
// gradient hold nothing<V>().
#pragma once

#include "kernels/voxel/lattice.hpp"

namespace fieldgrad {

/// Its constant is the conductivity.
template <int D>
struct Conduction {
  static constexpr int dimension = D, components = 1, constants = 1;
  static constexpr bool solid = false, isotropic = true;

  template <unsigned Absent, class V>
  FIELDGRAD_INLINE static void flux(const V (&k)[1], const V (&gradient)[1][D], V (&out)[1][D]) {
    FIELDGRAD_UNROLL
    for (int d = 0; d < D; ++d) out[0][d] = k[0] * gradient[0][d];
  }
};

/// Its constants are Lame's mu and lambda. Plane stress differs only in lambda.
template <int D>
struct Elasticity {
  static constexpr int dimension = D, components = D, constants = 2;
  static constexpr bool solid = true, isotropic = true;

  template <unsigned Absent, class V>
  FIELDGRAD_INLINE static void flux(const V (&lame)[2], const V (&gradient)[D][D], V (&out)[D][D]) {
    const V mu = lame[0];
    V dilatation = nothing<V>();
    FIELDGRAD_UNROLL
    for (int d = 0; d < D; ++d) dilatation += gradient[d][d];
    const V pressure = lame[1] * dilatation;
    FIELDGRAD_UNROLL
    for (int i = 0; i < D; ++i) {
      FIELDGRAD_UNROLL
      for (int d = 0; d < D; ++d) {
        out[i][d] =
            i == d ? pressure + (mu + mu) * gradient[d][d] : mu * (gradient[i][d] + gradient[d][i]);
      }
    }
  }
};

/// Its constants are the packed matrix of conductivity (C = 1), or of stiffness in Voigt's order
/// with engineering shear strain (C = D).
template <int D, int C>
struct Anisotropic {
  static constexpr int strains = C == 1 ? D : triangle(D);
  static constexpr int dimension = D, components = C, constants = triangle(strains);
  static constexpr bool solid = C > 1, isotropic = false;

  FIELDGRAD_INLINE static constexpr int strain_of(int i, int d) {
    return C == 1 ? d : voigt(D, i, d);
  }

  template <unsigned Absent, class V>
  FIELDGRAD_INLINE static void flux(const V (&matrix)[constants], const V (&gradient)[C][D],
                                    V (&out)[C][D]) {
    V strain[strains];
    bool present[strains] = {};
    FIELDGRAD_UNROLL
    for (int s = 0; s < strains; ++s) strain[s] = nothing<V>();
    FIELDGRAD_UNROLL
    for (int n = 0; n < C * D; ++n) {
      if (Absent >> (n % D) & 1U) continue;
      strain[strain_of(n / D, n % D)] += gradient[n / D][n % D];
      present[strain_of(n / D, n % D)] = true;
    }
    V stress[strains];
    FIELDGRAD_UNROLL
    for (int s = 0; s < strains; ++s) {
      stress[s] = nothing<V>();
      FIELDGRAD_UNROLL
      for (int t = 0; t < strains; ++t) {
        if (present[t]) stress[s] += matrix[packed(s, t)] * strain[t];
      }
    }
    FIELDGRAD_UNROLL
    for (int n = 0; n < C * D; ++n) out[n / D][n % D] = stress[strain_of(n / D, n % D)];
  }
};

/// An isotropic solid that has been turned, which preconditions large deformation. Its constants
/// are mu, lambda, and mu times the rotation, row by row, so that coarse cells can take their mean.
template <int D>
struct Corotated {
  static constexpr int dimension = D, components = D, constants = 2 + D * D;
  static constexpr bool isotropic = false;

  template <unsigned Absent, class V>
  FIELDGRAD_INLINE static void flux(const V (&values)[constants], const V (&gradient)[D][D],
                                    V (&out)[D][D]) {
    const V per_mu = 1 / (values[0] + 1e-30F);
    const V lame[2] = {per_mu, values[1] * per_mu * per_mu};  // Less the mu of either turn.
    V turned[D][D];
    V stress[D][D];
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * D; ++n) {
      turned[n / D][n % D] = nothing<V>();
      FIELDGRAD_UNROLL
      for (int k = 0; k < D; ++k) {
        if ((Absent >> (n % D) & 1U) == 0)
          turned[n / D][n % D] += values[2 + k * D + n / D] * gradient[k][n % D];
      }
    }
    Elasticity<D>::template flux<Absent>(lame, turned, stress);
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * D; ++n) {
      out[n / D][n % D] = nothing<V>();
      FIELDGRAD_UNROLL
      for (int k = 0; k < D; ++k) out[n / D][n % D] += values[2 + n / D * D + k] * stress[k][n % D];
    }
  }
};

template <int D>
using AnisotropicConduction = Anisotropic<D, 1>;
template <int D>
using AnisotropicElasticity = Anisotropic<D, D>;

/// Names a law at run time.
struct LawKind {
  int dimension = 3;
  bool solid = true;
  bool isotropic = true;
  bool corotated = false;  ///< For an isotropic solid in multigrid only.

  constexpr int components() const { return solid ? dimension : 1; }
  /// Independent entries of the strain, or of the temperature's gradient.
  constexpr int strains() const { return solid ? triangle(dimension) : dimension; }
  constexpr int constants() const {
    if (corotated) return 2 + dimension * dimension;
    return !isotropic ? triangle(strains()) : solid ? 2 : 1;
  }
};

/// Calls `visitor` with the law that `kind` names, leaving any rotation aside.
template <class Visitor>
decltype(auto) visit_law(LawKind kind, const Visitor& visitor) {
  const bool flat = kind.dimension == 2;
  if (kind.isotropic) {
    if (kind.solid) return flat ? visitor(Elasticity<2>{}) : visitor(Elasticity<3>{});
    return flat ? visitor(Conduction<2>{}) : visitor(Conduction<3>{});
  }
  if (kind.solid) {
    return flat ? visitor(AnisotropicElasticity<2>{}) : visitor(AnisotropicElasticity<3>{});
  }
  return flat ? visitor(AnisotropicConduction<2>{}) : visitor(AnisotropicConduction<3>{});
}

/// The same, with the rotation.
template <class Visitor>
decltype(auto) visit_level_law(LawKind kind, const Visitor& visitor) {
  if (!kind.corotated) return visit_law(kind, visitor);
  return kind.dimension == 2 ? visitor(Corotated<2>{}) : visitor(Corotated<3>{});
}

}  // namespace fieldgrad

/// Applies a macro to every law that visit_law can name.
#define FIELDGRAD_FOR_ALL_LAWS(MACRO) \
  MACRO(Conduction<2>);               \
  MACRO(Conduction<3>);               \
  MACRO(Elasticity<2>);               \
  MACRO(Elasticity<3>);               \
  MACRO(AnisotropicConduction<2>);    \
  MACRO(AnisotropicConduction<3>);    \
  MACRO(AnisotropicElasticity<2>);    \
  MACRO(AnisotropicElasticity<3>)
