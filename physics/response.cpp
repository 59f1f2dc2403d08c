#include <fmt/format.h>

#include "fieldgrad/autodiff/shaping.hpp"
#include "physics/field_state.hpp"

namespace fieldgrad {

const FieldState& Response::state_of(bool of_solid) const {
  if (const auto& state = of_solid ? solid : heat) return *state;
  throw UsageError(of_solid ? "this problem has no displacement"
                            : "this problem has no temperature");
}

Var Response::nodal_values() const { return state_of(solid != nullptr).u; }

Var Response::field(Field which) const {
  const bool of_solid =
      which == Field::displacement || which == Field::stress || which == Field::strain;
  if (which == Field::displacement || which == Field::temperature) return state_of(of_solid).u;
  if (!of_solid && which != Field::heat_flux && which != Field::temperature_gradient)
    throw UsageError(
        fmt::format("{} is not on the tape; derive it from stress and strain", name_of(which)));
  const FieldState& state = state_of(of_solid);
  const Var flat =
      which == Field::stress || which == Field::heat_flux ? stress_of(state) : strain_of(state);
  Shape shape = state.cell_shape();
  shape.insert(shape.begin(), flat.shape()[0]);
  return reshape(flat, shape);
}

Var Response::internal_forces() const {
  return state_of(solid != nullptr).internal_forces(nodal_values());
}

Var Response::imbalance() const { return state_of(solid != nullptr).imbalance(nodal_values()); }

Var Response::reactions() const { return state_of(true).held().sum_by_fix(imbalance()); }

Var Response::heat_flows() const {
  const FieldState& state = state_of(false);
  const Var flows = state.held().sum_by_fix(state.imbalance(state.u));
  return reshape(flows, {flows.size()});
}

}  // namespace fieldgrad
