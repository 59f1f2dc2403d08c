#include "fieldgrad/fenn/network.hpp"

#include "autodiff/operands.hpp"
#include "fenn/models.hpp"
#include "fenn/solved_state.hpp"
#include "fenn/tape/body.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

std::shared_ptr<const SolvedState> off_tape(const std::shared_ptr<const TapedState>& state) {
  if (!state) return nullptr;
  const TapedBody& taped = *state->body;
  const Body& stated = taped.model.body;
  const Geometry& geometry = stated.geometry();
  const Body body(with_materials(taped.problem, geometry.grid(), state->inputs), geometry,
                  stated.storage().law.solid, stated.host());
  MaterialArrays arrays = body.arrays();
  arrays.phase = stated.arrays().phase;  // With the cells that are left out.
  auto solved = std::make_shared<SolvedState>(taped.device, body, geometry.lattice(),
                                              arrays.on(taped.device), as_array(state->u.value()));
  solved->large_deformation = state->medium.large;
  if (state->rise) solved->rise = as_array(state->rise.value());
  solved->field.rise = solved->rise.data();
  return solved;
}

}  // namespace

const TapedState& Response::state_of(bool solid) const {
  if (const auto& state = solid ? solid_ : heat_) return *state;
  throw UsageError(solid ? "this problem has no displacement" : "this problem has no temperature");
}

Var Response::nodal_values() const { return state_of(solid_ != nullptr).u; }

Var Response::field(Field which) const {
  const bool solid =
      which == Field::displacement || which == Field::stress || which == Field::strain;
  if (which == Field::displacement || which == Field::temperature) return state_of(solid).u;
  if (!solid && which != Field::heat_flux && which != Field::temperature_gradient)
    throw UsageError(
        fmt::format("{} is not on the tape; derive it from stress and strain", name_of(which)));
  const TapedState& state = state_of(solid);
  const Var flat =
      which == Field::stress || which == Field::heat_flux ? stress_of(state) : strain_of(state);
  Shape shape = state.body->model.body.geometry().grid().cell_shape();
  shape.insert(shape.begin(), flat.shape()[0]);
  return reshape(flat, shape);
}

Var Response::internal_forces() const {
  return state_of(solid_ != nullptr).internal_forces(nodal_values());
}

Var Response::imbalance() const { return state_of(solid_ != nullptr).imbalance(nodal_values()); }

Var Response::reactions() const { return state_of(true).body->sum_by_fix(imbalance()); }

Var Response::heat_flows() const {
  const TapedState& state = state_of(false);
  const Var flows = state.body->sum_by_fix(state.imbalance(state.u));
  return reshape(flows, {flows.size()});
}

Fields Response::fields() const {
  return {state_of(solid_ != nullptr).body->model.body.geometry().grid(), off_tape(solid_),
          off_tape(heat_)};
}

VoxelNetwork::VoxelNetwork(const Problem& problem, const Device& device,
                           const SolverOptions& options) {
  Models models(problem, device, options, tape_bytes);
  if (models.heat)
    heat_ = std::make_shared<TapedBody>(problem, std::move(*models.heat), device, options);
  if (models.solid)
    solid_ = std::make_shared<TapedBody>(problem, std::move(*models.solid), device, options);
}

const Grid& VoxelNetwork::grid() const { return body().model.body.geometry().grid(); }

Shape VoxelNetwork::nodal_shape() const { return body().shape; }

Tensor VoxelNetwork::free_values() const {
  const TapedBody& main = body();
  const Var free = 1 - main.held.put(Tensor::full(main.device, {main.held.size()}, 1));
  return (main.touching() ? free * main.touching() : free).value();
}

Response VoxelNetwork::solve(const Inputs& inputs, Accuracy accuracy) {
  return respond(inputs, accuracy, {});
}

Response VoxelNetwork::at(const Var& nodal_values, const Inputs& inputs) {
  expect_shape("VoxelNetwork::at", nodal_values, nodal_shape());
  expect_alike("VoxelNetwork::at", nodal_values, Tensor(body().device, {0}));
  return respond(inputs, {}, nodal_values);
}

Response VoxelNetwork::respond(const Inputs& inputs, Accuracy accuracy, const Var& nodal_values) {
  const Problem& problem = body().problem;
  const std::vector<Given> placed = place_inputs(problem, grid(), body().device, inputs);
  const Var nodal_loads = inputs.contains(nodal_loads_key) ? inputs.at(nodal_loads_key) : Var();
  const auto state_of = [&](TapedBody& field, const Var& rise) {
    const bool main = &field == &body();
    TapedState state = field.equations(placed, main ? nodal_loads : Var(), rise);
    state.u = main && nodal_values ? nodal_values : fieldgrad::solve(state, accuracy);
    return std::make_shared<const TapedState>(std::move(state));
  };
  Response response;
  if (heat_) response.heat_ = state_of(*heat_, {});
  if (solid_)
    response.solid_ =
        state_of(*solid_, heat_ ? response.heat_->u - problem.reference_temperature : Var());
  return response;
}

std::map<std::string, Tensor> VoxelNetwork::starts() const {
  std::map<std::string, Tensor> all;
  for (const auto& [name, field] : {std::pair{"displacement", solid_}, {"temperature", heat_}}) {
    if (field && field->start) all[name] = field->start;
    if (field && field->adjoint_start) all[std::string("adjoint_") + name] = field->adjoint_start;
  }
  return all;
}

void VoxelNetwork::set_starts(const std::map<std::string, Tensor>& starts) {
  const auto find = [&](const TapedBody& field, const std::string& name) {
    if (!starts.contains(name)) return Tensor();
    expect_shape(name, starts.at(name), field.shape);
    expect_alike(name, starts.at(name), Tensor(field.device, {0}));
    return starts.at(name);
  };
  for (const auto& [name, field] : {std::pair{"displacement", solid_}, {"temperature", heat_}}) {
    if (!field) continue;
    field->start = find(*field, name);
    field->adjoint_start = find(*field, std::string("adjoint_") + name);
  }
}

}  // namespace fieldgrad
