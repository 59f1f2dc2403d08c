// Stress and strain at the cells' centres, on the tape. They are those of cell_state.hpp.
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "physics/field_state.hpp"

namespace fieldgrad {
namespace {

using Rows = std::vector<Var>;

// H + H^T in Voigt's order, and if `large` plus H^T H, or if `left` plus H H^T.
Rows doubled_strain(const std::vector<Rows>& h, bool large, bool left) {
  const auto axes = static_cast<int>(h.size());
  Rows strain(triangle(axes));
  for (int i = 0; i < axes; ++i) {
    for (int j = 0; j <= i; ++j) {
      Var& entry = strain[voigt(axes, i, j)] = h[i][j] + h[j][i];
      for (int k = 0; k < axes && large; ++k)
        entry = entry + (left ? h[i][k] * h[j][k] : h[k][i] * h[k][j]);
    }
  }
  return strain;
}

Var determinant(std::vector<Rows> f) {
  for (std::size_t d = 0; d < f.size(); ++d) f[d][d] = 1 + f[d][d];
  const auto minor = [&](int i, int j) { return f[0][i] * f[1][j] - f[0][j] * f[1][i]; };
  if (f.size() == 2) return minor(0, 1);
  return f[2][0] * minor(1, 2) + f[2][1] * minor(2, 0) + f[2][2] * minor(0, 1);
}

Var isotropic_stress(const TapedMedium& medium, const std::vector<Rows>& h) {
  const Var volume = medium.large ? determinant(h) : Var();
  Var dilatation = medium.large ? log(volume) : Var();
  for (std::size_t d = 0; d < h.size() && !medium.large; ++d) accumulate(dilatation, h[d][d]);
  const Var mu = medium.on_cells(0);
  const Var pressure = medium.on_cells(1) * dilatation;
  Rows stress = doubled_strain(h, medium.large, true);
  for (std::size_t s = 0; s < stress.size(); ++s) {
    stress[s] = s < h.size() ? mu * stress[s] + pressure : mu * stress[s];
    if (medium.large) stress[s] = stress[s] / volume;
  }
  return stack(stress);
}

Var anisotropic_stress(const TapedMedium& medium, const std::vector<Rows>& h) {
  const LawKind law = medium.outline.law;
  Rows strain = law.solid ? doubled_strain(h, false, false) : h[0];
  for (int d = 0; d < law.dimension && law.solid; ++d) strain[d] = h[d][d];
  Rows stress(strain.size());
  for (int s = 0; s < law.strains(); ++s) {
    for (int t = 0; t <= s; ++t) {
      const Var entry = medium.on_cells(packed(s, t));
      accumulate(stress[s], entry * strain[t]);
      if (t < s) accumulate(stress[t], entry * strain[s]);
    }
  }
  return stack(stress);
}

}  // namespace

Var strain_of(const FieldState& state) {
  const std::vector<Rows> h = state.gradient();
  if (!state.medium.outline.law.solid) return stack(h[0]);
  return stack(doubled_strain(h, state.medium.large, false)) / 2;
}

Var stress_of(const FieldState& state) {
  const TapedMedium& medium = state.medium;
  const LawKind law = medium.outline.law;
  const std::vector<Rows> h = state.gradient();
  if (!law.solid)
    return law.isotropic ? -medium.on_cells(0) * stack(h[0]) : -anisotropic_stress(medium, h);
  Var stress = law.isotropic ? isotropic_stress(medium, h) : anisotropic_stress(medium, h);
  if (!state.rise) return stress;
  return stress - slice(medium.thermal_stress, 0, 0, stress.shape()[0]) * state.rise_at_centres();
}

}  // namespace fieldgrad
