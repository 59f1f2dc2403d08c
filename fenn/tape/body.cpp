#include "fenn/tape/body.hpp"

#include "autodiff/operands.hpp"
#include "fenn/tape/operators.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"

namespace fieldgrad {
Var VoxelState::internal_forces(const Var& at) const {
  Var forces = fieldgrad::internal_forces(medium, at);
  for (const auto& [matrix, coefficient] : cooling.on_tape)
    forces = forces + reshape(coefficient * matrix(reshape(at, {at.size()})), at.shape());
  return forces;
}

const HeldValues& VoxelState::held() const { return body->held; }

Shape VoxelState::cell_shape() const { return body->model.body.geometry().grid().cell_shape(); }

// Void cells may be inside out.
CellGradient VoxelState::gradient() const {
  const Medium<double>& outline = medium.outline;
  CellGradient rows(outline.law.components());
  for (int i = 0; i < outline.law.components(); ++i) {
    for (int d = 0; d < outline.law.dimension; ++d)
      rows[i].push_back(body->materials.within_solid(at_centres(outline.lattice, u, i, d)));
  }
  return rows;
}

Var VoxelState::rise_at_centres() const { return at_centres(medium.outline.lattice, rise, 0, -1); }

TapedBody::TapedBody(Problem stated, VoxelModel checked, Device on, SolverOptions solver)
    : problem(std::move(stated)),
      model(std::move(checked)),
      device(std::move(on)),
      options(std::move(solver)),
      shape(nodal_shape(model.body.geometry().lattice(), model.body.components())),
      materials(problem, model.body, device, model.body.geometry().lattice()),
      held(device, model.supports, model.fixes, shape) {}

VoxelState TapedBody::equations(const std::vector<Given>& inputs, const Var& nodal_loads,
                                const Var& rise) {
  const bool solid = model.body.storage().law.solid;
  const std::vector<Given> of_loads = inputs_of(inputs, Slot::Part::load, solid);
  if (!loads_ || !loads_->takes(of_loads))
    loads_.emplace(problem, model, materials, device, of_loads);
  VoxelState state;
  state.body = shared_from_this();
  state.inputs = inputs;
  state.medium = materials(inputs_of(inputs, Slot::Part::material, solid));
  state.loads = (*loads_)(of_loads, state.cooling);
  state.prescribed = held.prescribed(inputs_of(inputs, Slot::Part::fix, solid));
  state.rise = rise;
  if (nodal_loads) expect_shape(nodal_loads_key, nodal_loads, shape);
  accumulate(state.loads, nodal_loads);
  if (rise) accumulate(state.loads, thermal_load(state.medium, rise));
  return state;
}

const Tensor& TapedBody::touching() const {
  if (touching_ || !model.body.has_voids()) return touching_;
  const Lattice& lattice = model.body.geometry().lattice();
  const Tensor solid =
      materials.within_solid(Tensor::full(device, {lattice.cells.count()}, 1)).value();
  touching_ = select(volume_load(lattice, solid).value(), Tensor::scalar(device, 1),
                     Tensor::scalar(device, 0))
                  .value();
  return touching_;
}

}  // namespace fieldgrad
