#pragma once

#include "fieldgrad/physics/inputs.hpp"
#include "fieldgrad/physics/results.hpp"

namespace fieldgrad {

class FieldState;

/// A body's state, from which the rest is derived on the tape when it is asked for. Arrays have
/// the shape (component, z, y, x), or on a mesh (component, node or cell). They hold zero where
/// there is no supported material.
class Response {
 public:
  /// The displacement, or for heat alone the temperature.
  Var nodal_values() const;
  /// Displacement, temperature, stress, strain, heat flux or the temperature's gradient.
  Var field(Field which) const;

  /// The stiffness times `nodal_values`, convection included, or the neo-Hookean forces.
  Var internal_forces() const;
  /// The internal forces less the loads. In equilibrium only the supports' reactions are left.
  Var imbalance() const;

  /// Of shape (fix, component), and (fix).
  Var reactions() const;
  Var heat_flows() const;

  /// For the library's own use. Either may be null.
  std::shared_ptr<const FieldState> solid{}, heat{};

 private:
  const FieldState& state_of(bool of_solid) const;
};

}  // namespace fieldgrad
