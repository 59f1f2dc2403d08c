#include "surrogate/material/plasticity.hpp"

#include <cmath>

namespace fieldgrad::material {
namespace {

constexpr int most_iterations = 100;
constexpr double rounding = 1e-14;
// A point that a step left on the yield surface starts the next one elastically, as it may unload.
constexpr double on_surface = 1e-11;

}  // namespace

VonMises::VonMises(const Material& material, const Plasticity& plasticity,
                   std::optional<Plane> plane)
    : plasticity_(plasticity),
      bulk_(*material.E.number() / (3 - 6 * *material.nu.number())),
      shear_(*material.E.number() / (2 + 2 * *material.nu.number())),
      plane_stress_(plane == Plane::stress) {}

// The radial return of Simo and Hughes, Computational Inelasticity (1998).
PlasticState VonMises::respond(const PlasticState& before, const double (&strain)[6],
                               double (&stress)[6], Symmetric<3, double>& tangent) const {
  const auto& [initial, linear, saturation, rate, kinematic] = plasticity_;
  const double volume = strain[0] + strain[1] + strain[2];
  double relative[6], square = 0;  // The trial deviator, from the surface's centre.
  for (int m = 0; m < 6; ++m) {
    const double twice = m < 3 ? 1 : 2;
    stress[m] = 2 * shear_ * (strain[m] - before.strain[m] - (m < 3 ? volume / 3 : 0)) / twice;
    relative[m] = stress[m] - 2 * kinematic / 3 * before.strain[m] / twice;
    square += 1.5 * twice * relative[m] * relative[m];
    if (m < 3) stress[m] += bulk_ * volume;
  }

  // The excess is convex and falls with the flow, so Newton's method rises to its root.
  const double trial = std::sqrt(square);
  double flow = 0, slope = 0;
  for (int n = 0; n < most_iterations; ++n) {
    const double total = before.equivalent + flow;
    const double left = saturation > 0 ? saturation * std::exp(-rate * total) : 0;
    const double excess =
        trial - (3 * shear_ + kinematic) * flow - (initial + linear * total + saturation - left);
    slope = 3 * shear_ + kinematic + linear + rate * left;
    if (!(excess > (n == 0 ? on_surface : rounding) * trial)) break;
    flow += excess / slope;
  }

  PlasticState after = before;
  const double share = flow > 0 ? 3 * shear_ * flow / trial : 0;
  const double along = flow > 0 ? 3 * shear_ * (3 * shear_ / slope - share) / square : 0;
  const double secant = shear_ * (1 - share);
  after.equivalent += flow;
  for (int m = 0; m < 6; ++m) {
    stress[m] -= share * relative[m];
    after.strain[m] += share * relative[m] / (m < 3 ? 2 * shear_ : shear_);
    for (int n = 0; n <= m; ++n)
      tangent(m, n) = (m < 3 ? bulk_ - 2 * secant / 3 : 0) - along * relative[m] * relative[n];
    tangent(m, m) += m < 3 ? 2 * secant : secant;
  }
  return after;
}

PlasticState VonMises::respond(const PlasticState& before, const double (&strain)[3],
                               double (&stress)[3], Symmetric<2, double>& tangent) const {
  constexpr int in_plane[3]{0, 1, 5};
  double full_strain[6]{strain[0], strain[1], 0, 0, 0, strain[2]}, full_stress[6];
  double& across = full_strain[2];
  if (plane_stress_) {
    across = before.strain[2] - (3 * bulk_ - 2 * shear_) / (3 * bulk_ + 4 * shear_) *
                                    (strain[0] + strain[1] + before.strain[2]);
  }
  const double size = std::abs(strain[0]) + std::abs(strain[1]) + std::abs(strain[2]);
  Symmetric<3, double> full;
  PlasticState after = respond(before, full_strain, full_stress, full);
  // Newton's method for no stress along z, which rises with that strain, within a bracket.
  double low = -INFINITY, high = INFINITY;
  for (int n = 0; plane_stress_ && n < most_iterations; ++n) {
    const double step = -full_stress[2] / full(2, 2);
    if (!(std::abs(step) > rounding * (size + std::abs(across)))) break;
    (step > 0 ? low : high) = across;
    across = across + step > low && across + step < high ? across + step : (low + high) / 2;
    after = respond(before, full_strain, full_stress, full);
  }
  for (int m = 0; m < 3; ++m) {
    stress[m] = full_stress[in_plane[m]];
    for (int n = 0; n <= m; ++n) {
      tangent(m, n) = full(in_plane[m], in_plane[n]);
      if (plane_stress_) tangent(m, n) -= full(in_plane[m], 2) * full(in_plane[n], 2) / full(2, 2);
    }
  }
  return after;
}

}  // namespace fieldgrad::material
