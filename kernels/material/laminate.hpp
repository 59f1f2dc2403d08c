// A laminate of two linear parts, for any number type. Strains have engineering shear.
//
// With H a = sym(a n'), the parts' strains are e + c2 H a and e - c1 H a. The jump a makes the
// tractions H' s of their stresses equal.
#pragma once

#include "kernels/voxel/lattice.hpp"

namespace fieldgrad::material {

/// Parts 0 and 1 are the phases, and part 2 + k is a tree's laminate k.
inline constexpr int phase_count = 2;

struct Laminate {
  int parts[2];
  /// Of the first part.
  double fraction;
  /// Of unit length. Or it is zero, and then both parts have the same strain.
  double normal[3];

  bool is_parallel() const { return normal[0] == 0 && normal[1] == 0 && normal[2] == 0; }
};

/// A stiffness: its lower triangle, row by row.
template <int D, class V>
struct Symmetric {
  V entries[triangle(triangle(D))];

  FIELDGRAD_INLINE const V& operator()(int i, int j) const { return entries[packed(i, j)]; }
  FIELDGRAD_INLINE V& operator()(int i, int j) { return entries[packed(i, j)]; }
};

/// out = H' s, where stress(m) is entry m of s.
template <int D, class V, class Stress>
FIELDGRAD_INLINE void traction(const double* normal, const Stress& stress, V (&out)[D]) {
  FIELDGRAD_UNROLL
  for (int i = 0; i < D; ++i) {
    out[i] = nothing<V>();
    FIELDGRAD_UNROLL
    for (int j = 0; j < D; ++j) out[i] += normal[j] * stress(voigt(D, i, j));
  }
}

/// out = H a.
template <int D, class V>
FIELDGRAD_INLINE void strain_jump(const double* normal, const V (&jump)[D], V (&out)[triangle(D)]) {
  FIELDGRAD_UNROLL
  for (V& entry : out) entry = nothing<V>();
  FIELDGRAD_UNROLL
  for (int n = 0; n < D * D; ++n) out[voigt(D, n / D, n % D)] += normal[n % D] * jump[n / D];
}

template <int D, class V>
FIELDGRAD_INLINE void apply(const Symmetric<D, V>& stiffness, const V (&strain)[triangle(D)],
                            V (&stress)[triangle(D)]) {
  constexpr int size = triangle(D);
  FIELDGRAD_UNROLL
  for (int i = 0; i < size; ++i) {
    stress[i] = nothing<V>();
    FIELDGRAD_UNROLL
    for (int j = 0; j < size; ++j) stress[i] += stiffness(i, j) * strain[j];
  }
}

/// A laminate with its jump eliminated.
template <int D, class V>
struct Condensed {
  static constexpr int size = triangle(D);

  Symmetric<D, V> stiffness;
  /// The jump for each unit strain.
  V jumps[size][D];

  FIELDGRAD_INLINE void set(const Laminate& laminate, const Symmetric<D, V>& first,
                            const Symmetric<D, V>& second) {
    const double c1 = laminate.fraction, c2 = 1 - c1;
    V gaps[size][D], mixed[size][D];
    FIELDGRAD_UNROLL
    for (int m = 0; m < size; ++m) {
      V t1[D], t2[D];
      traction(laminate.normal, [&](int k) { return first(k, m); }, t1);
      traction(laminate.normal, [&](int k) { return second(k, m); }, t2);
      FIELDGRAD_UNROLL
      for (int i = 0; i < D; ++i) {
        gaps[m][i] = t2[i] - t1[i];
        mixed[m][i] = c2 * t1[i] + c1 * t2[i];
      }
    }
    FIELDGRAD_UNROLL
    for (int i = 0; i < D; ++i) {
      traction(laminate.normal, [&](int m) { return mixed[m][i]; }, acoustic_[i]);
      if (laminate.is_parallel()) acoustic_[i][i] += 1;  // It has no gaps to close.
    }
    factorise();
    FIELDGRAD_UNROLL
    for (int m = 0; m < size; ++m) {
      close(gaps[m], jumps[m]);
      FIELDGRAD_UNROLL
      for (int k = 0; k <= m; ++k) {
        V relief = nothing<V>();
        FIELDGRAD_UNROLL
        for (int i = 0; i < D; ++i) relief += gaps[k][i] * jumps[m][i];
        stiffness(m, k) = c1 * first(m, k) + c2 * second(m, k) - c1 * c2 * relief;
      }
    }
  }

  /// The jump that closes a gap between the second part's traction and the first's.
  FIELDGRAD_INLINE void close(const V (&gap)[D], V (&jump)[D]) const {
    FIELDGRAD_UNROLL
    for (int i = 0; i < D; ++i) {
      jump[i] = gap[i];
      for (int j = 0; j < i; ++j) jump[i] -= acoustic_[i][j] * jump[j];
    }
    FIELDGRAD_UNROLL
    for (int i = D - 1; i >= 0; --i) {
      jump[i] *= acoustic_[i][i];
      for (int j = i + 1; j < D; ++j) jump[i] -= acoustic_[j][i] * jump[j];
    }
  }

  /// Adds the jump that a mean strain causes to `jump`, and gives the strain of each part.
  FIELDGRAD_INLINE void split(const Laminate& laminate, const V (&strain)[size], V (&jump)[D],
                              V (&first)[size], V (&second)[size]) const {
    FIELDGRAD_UNROLL
    for (int n = 0; n < size * D; ++n) jump[n % D] += jumps[n / D][n % D] * strain[n / D];
    V step[size];
    strain_jump(laminate.normal, jump, step);
    FIELDGRAD_UNROLL
    for (int m = 0; m < size; ++m) {
      first[m] = strain[m] + (1 - laminate.fraction) * step[m];
      second[m] = strain[m] - laminate.fraction * step[m];
    }
  }

 private:
  FIELDGRAD_INLINE void factorise() {
    FIELDGRAD_UNROLL
    for (int k = 0; k < D; ++k) {
      acoustic_[k][k] = 1 / acoustic_[k][k];
      for (int i = k + 1; i < D; ++i) {
        acoustic_[i][k] = acoustic_[k][i] * acoustic_[k][k];
        for (int j = i; j < D; ++j) acoustic_[i][j] -= acoustic_[i][k] * acoustic_[k][j];
      }
    }
  }

  // H' (c2 C1 + c1 C2) H as L D L': L below the diagonal, and the inverse of D on it.
  V acoustic_[D][D];
};

}  // namespace fieldgrad::material
