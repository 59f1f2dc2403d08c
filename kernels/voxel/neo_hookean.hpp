// A compressible neo-Hookean solid, in 3D and in plane strain:
//   W = mu (tr F^T F - D) / 2 - mu ln J + lambda (ln J)^2 / 2,   P = mu F + (lambda ln J - mu)
//   F^-T.
// Everything is written in H = F - I, so that small strains lose no digits to cancellation.
#pragma once

#include <cmath>
#include <type_traits>

#include "kernels/voxel/element.hpp"
#include "kernels/voxel/medium.hpp"

namespace fieldgrad {

/// ln(1 + x), lane by lane, and NaN unless x > -1.
template <class T, class V>
FIELDGRAD_INLINE V log_of_one_plus(V x) {
  if constexpr (std::is_floating_point_v<V>) {
    return x > -1 ? log1p(x) : static_cast<V>(NAN);
  } else {
    // The C library would take the lanes one at a time. With 1 + x = 2^k m and m near 1, the series
    // of ln m = 2 atanh((m - 1) / (m + 1)) converges quickly.
    using Bits = decltype(x < x);
    constexpr int fraction_bits = sizeof(T) == 4 ? 23 : 52;
    const V root_half = broadcast<V>(T(0.70710678118654752));
    const Bits exponent = ((Bits)(1 + x) - (Bits)root_half) >> fraction_bits;
    const V mantissa = (V)((Bits)(1 + x) - (exponent << fraction_bits));
    const V excess = exponent == 0 ? x : mantissa - 1;
    const V s = excess / (excess + 2);
    V series{};
    FIELDGRAD_UNROLL
    for (int n = sizeof(T) == 4 ? 9 : 21; n > 0; n -= 2) series = series * (s * s) + T(2) / n;
    const V value = s * series + __builtin_convertvector(exponent, V) * T(0.69314718055994531);
    return x > -1 ? value : broadcast<V>(T(NAN));
  }
}

/// The state of a point, from its displacement gradient.
template <int D, class T, class V>
struct Deformation {
  V volume_change;  ///< J - 1.
  V log_volume;
  V inverse[D][D];  ///< F^-T - I.

  FIELDGRAD_INLINE explicit Deformation(const V (&h)[D][D]) {
    // cof F = (1 + tr H) I - H^T + cof H in 3D, where the last is quadratic. In 2D it is absent.
    V quadratic[D][D] = {};
    V trace = nothing<V>();
    V higher = h[0][0] * h[1][1] - h[0][1] * h[1][0];
    FIELDGRAD_UNROLL
    for (int d = 0; d < D; ++d) trace += h[d][d];
    if constexpr (D == 3) {
      higher = nothing<V>();
      FIELDGRAD_UNROLL
      for (int n = 0; n < 9; ++n) {
        const int i = n / 3, j = n % 3;
        quadratic[i][j] = h[(i + 1) % 3][(j + 1) % 3] * h[(i + 2) % 3][(j + 2) % 3] -
                          h[(i + 1) % 3][(j + 2) % 3] * h[(i + 2) % 3][(j + 1) % 3];
        if (i == j) higher += quadratic[i][j];
        if (i == 0) higher += h[0][j] * quadratic[0][j];
      }
    }
    volume_change = trace + higher;
    log_volume = log_of_one_plus<T>(volume_change);
    const V per_volume = 1 / (1 + volume_change);
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * D; ++n) {
      const int i = n / D, j = n % D;
      inverse[i][j] =
          ((D == 3 ? quadratic[i][j] : nothing<V>()) - (i == j ? h[j][i] + higher : h[j][i])) *
          per_volume;
    }
  }

  FIELDGRAD_INLINE V inverse_transpose(int i, int j) const {
    return i == j ? 1 + inverse[i][j] : inverse[i][j];
  }

  /// The first Piola-Kirchhoff stress.
  FIELDGRAD_INLINE void stress(const V (&lame)[2], const V (&h)[D][D], V (&out)[D][D]) const {
    const V pressure = lame[1] * log_volume;
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * D; ++n) {
      const int i = n / D, j = n % D;
      out[i][j] = lame[0] * (h[i][j] - inverse[i][j]) + pressure * inverse_transpose(i, j);
    }
  }

  /// Its change for a change dF: mu dF + (mu - lambda ln J) G dF^T G + lambda (G : dF) G, G = F^-T.
  FIELDGRAD_INLINE void tangent(const V (&lame)[2], const V (&change)[D][D], V (&out)[D][D]) const {
    V turned[D][D];  // G dF^T
    V dilatation = nothing<V>();
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * D; ++n) {
      V sum = nothing<V>();
      FIELDGRAD_UNROLL
      for (int k = 0; k < D; ++k) sum += inverse_transpose(n / D, k) * change[n % D][k];
      turned[n / D][n % D] = sum * (lame[0] - lame[1] * log_volume);
      if (n / D == n % D) dilatation += sum;
    }
    FIELDGRAD_UNROLL
    for (int d = 0; d < D; ++d) turned[d][d] += lame[1] * dilatation;
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * D; ++n) {
      V sum = lame[0] * change[n / D][n % D];
      FIELDGRAD_UNROLL
      for (int k = 0; k < D; ++k) sum += turned[n / D][k] * inverse_transpose(k, n % D);
      out[n / D][n % D] = sum;
    }
  }

  FIELDGRAD_INLINE V energy(const V (&lame)[2], const V (&h)[D][D]) const {
    V stretch = -log_volume;
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * D; ++n) {
      stretch +=
          h[n / D][n % D] * h[n / D][n % D] / 2 + (n / D == n % D ? h[n / D][n % D] : nothing<V>());
    }
    return lame[0] * stretch + lame[1] * log_volume * log_volume / 2;
  }
};

/// Gauss quadrature with two points per axis, on modes.
template <int D, class T>
struct GaussPoints {
  static constexpr int count = 1 << D;
  T slope[D];  ///< The derivative along each axis per unit of mode.
  T weight;

  FIELDGRAD_INLINE explicit GaussPoints(const Lattice& lattice)
      : weight(static_cast<T>(lattice.cell_volume() / count)) {
    for (int d = 0; d < D; ++d) slope[d] = static_cast<T>(2 / (lattice.spacing[d] * count));
  }

  /// The derivative along d, at point q, of the monomial of mode s + d.
  FIELDGRAD_INLINE T derivative(int q, int s, int d) const {
    T value = slope[d];
    FIELDGRAD_UNROLL
    for (int e = 0; e < D; ++e) {
      if (s >> e & 1) value *= q >> e & 1 ? T(0.57735026918962576) : T(-0.57735026918962576);
    }
    return value;
  }

  template <class V>
  FIELDGRAD_INLINE void gradient(int q, const V (*modes)[count], V (&out)[D][D]) const {
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * D; ++n) {
      const int i = n / D, d = n % D;
      out[i][d] = nothing<V>();
      FIELDGRAD_UNROLL
      for (int s = 0; s < count; ++s) {
        if ((s >> d & 1) == 0) out[i][d] += modes[i][s | 1 << d] * derivative(q, s, d);
      }
    }
  }

  /// The transpose of `gradient`, times the weight.
  template <class V>
  FIELDGRAD_INLINE void add_forces(int q, const V (&stress)[D][D], V (&forces)[D][count]) const {
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * D; ++n) {
      const int i = n / D, d = n % D;
      FIELDGRAD_UNROLL
      for (int s = 0; s < count; ++s) {
        if ((s >> d & 1) == 0)
          forces[i][s | 1 << d] += stress[i][d] * (weight * derivative(q, s, d));
      }
    }
  }
};

/// The cell kernel of the internal forces or, if `Tangent`, of their change. The tangent reads the
/// change of displacement, then the displacement. An inverted cell gives NaN.
///
/// A displacement of many cell lengths, in float, has too few digits left for a slender body's
/// strain. In float the tangent therefore takes the mean gradient from its constants, after mu and
/// lambda.
template <int D, class T, bool Tangent, bool Mean = Tangent && sizeof(T) == sizeof(float)>
struct NeoHookean : CellKernel<D, Tangent ? 2 * D : D, D, Mean ? 2 + D * D : 2, T, Mean> {
  static constexpr bool nonlinear = true;
  GaussPoints<D, T> points;

  explicit NeoHookean(const Lattice& lattice) : points(lattice) {}

  template <class V, int I, int M, int N>
  FIELDGRAD_INLINE void operator()(const V (&modes)[I][M], const V (&values)[N],
                                   V (&forces)[D][M]) const {
    const V lame[2] = {values[0], values[1]};
    const V present = lame[0] != 0 ? lame[0] : lame[1];  // Either may be a change, of any sign.
    V displacement[D][M];
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * M; ++n) displacement[n / M][n % M] = modes[I - D + n / M][n % M];
    FIELDGRAD_UNROLL
    for (int n = 0; n < N - 2; ++n)
      displacement[n / D][1 << n % D] = values[2 + n] * (1 / points.slope[n % D]);
    FIELDGRAD_ROLLED
    for (int q = 0; q < M; ++q) {
      V h[D][D];
      V stress[D][D];
      points.gradient(q, displacement, h);
      // Nodes around a void move freely, and its cells may well turn inside out.
      FIELDGRAD_UNROLL
      for (int n = 0; n < D * D; ++n) h[n / D][n % D] = present != 0 ? h[n / D][n % D] : V{};
      const Deformation<D, T, V> state(h);
      if constexpr (Tangent) {
        points.gradient(q, modes, h);
        state.tangent(lame, h, stress);
      } else {
        state.stress(lame, h, stress);
      }
      points.add_forces(q, stress, forces);
    }
  }
};

/// Writes a cell's constants for the tangent and for Corotated, each [constant][cell].
template <int D>
struct LineariseCell {
  static constexpr Index cpu_block = 1024;
  Lattice lattice;
  CellConstants<double> lame;
  double scale;
  const double* u;
  float* tangent;
  float* corotated;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    const Index cells = lattice.cells.count();
    const Index cell = lattice.cells.at(x, y, z);
    const auto mu = static_cast<float>(scale * lame.at(cell, 0));
    tangent[cell] = corotated[cell] = mu;
    tangent[cells + cell] = corotated[cells + cell] = static_cast<float>(scale * lame.at(cell, 1));
    double modes[D][1 << D];
    gather_modes(lattice, u, x, y, z, modes);
    const GaussPoints<D, double> points(lattice);
    float h[D][D];
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * D; ++n) {
      h[n / D][n % D] =
          mu > 0 ? static_cast<float>(modes[n / D][1 << n % D] * points.slope[n % D]) : 0;
      tangent[(2 + n) * cells + cell] = h[n / D][n % D];
    }
    // The rotation of the polar decomposition is the limit of F <- (F + F^-T) / 2. It must not be
    // left with any stretch, as the smoother's bound relies on that.
    float change = 1;
    for (int step = 0; step < 40 && change > 1e-3F; ++step) {
      const Deformation<D, float, float> state(h);
      change = 0;
      FIELDGRAD_UNROLL
      for (int n = 0; n < D * D; ++n) {
        const float half = (state.inverse[n / D][n % D] - h[n / D][n % D]) / 2;
        h[n / D][n % D] += half;
        change += fabsf(half);
      }
    }
    FIELDGRAD_UNROLL
    for (int n = 0; n < D * D; ++n)
      corotated[(2 + n) * cells + cell] = mu * (h[n / D][n % D] + (n / D == n % D ? 1 : 0));
  }
};

}  // namespace fieldgrad
