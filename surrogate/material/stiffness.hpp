// One stiffness on the host: from a material, and the measures that a network's range is in.
#pragma once

#include <array>

#include "fieldgrad/model/problem.hpp"
#include "kernels/material/tree.hpp"

namespace fieldgrad::material {

/// A void is given this share of the solid's stiffness, as a laminate must be invertible.
inline constexpr double void_share = 1e-8;

struct Stiffness {
  int size = 6;
  /// The lower triangle, row by row.
  std::array<double, triangle(6)> entries{};

  static Stiffness of(const Matrix& rows);
  /// Of one of the problem's materials, on the grid's axes. Throws InputError.
  static Stiffness of(const Problem& problem, int material, int dimension);
  static Stiffness of(const Batch& batch, Index sample, int size);

  double operator()(int i, int j) const { return entries.at(packed(i, j)); }
  Matrix rows() const;
  Stiffness times(double factor) const;
  /// As the `place`th stiffness of a sample.
  void put(Batch& batch, Index sample, int place = 0) const;
};

using Pair = std::array<Stiffness, phase_count>;

/// Of the eigenvalues of the tensor: their geometric mean, and the largest over the smallest.
struct Spectrum {
  explicit Spectrum(const Stiffness& stiffness);

  double mean, spread;
};

/// Strains E with E' C E = I, one after the other.
std::vector<double> unit_strains(const Stiffness& stiffness);

/// Both are relative: in Frobenius' norm, and in the energy of the worst strain.
std::array<double, 2> errors_of(const Stiffness& found, const Stiffness& exact);

}  // namespace fieldgrad::material
