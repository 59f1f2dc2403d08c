// Von Mises plasticity at one point, integrated by the backward Euler rule.
#pragma once

#include "fieldgrad/surrogate/material.hpp"
#include "kernels/material/laminate.hpp"

namespace fieldgrad::material {

struct PlasticState {
  /// With engineering shear.
  double strain[6] = {};
  double equivalent = 0;
};

class VonMises {
 public:
  /// The material has E and nu. `plane` is for 2D.
  VonMises(const Material& material, const Plasticity& plasticity, std::optional<Plane> plane);

  /// Gives the stress and the consistent tangent at the end of a step, and returns the new state.
  PlasticState respond(const PlasticState& before, const double (&strain)[6], double (&stress)[6],
                       Symmetric<3, double>& tangent) const;
  PlasticState respond(const PlasticState& before, const double (&strain)[3], double (&stress)[3],
                       Symmetric<2, double>& tangent) const;

 private:
  Plasticity plasticity_;
  double bulk_, shear_;
  bool plane_stress_;
};

}  // namespace fieldgrad::material
