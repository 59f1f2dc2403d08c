#include "fieldgrad/fenn/network.hpp"

#include "autodiff/operands.hpp"
#include "fenn/models.hpp"
#include "fenn/solved_state.hpp"
#include "fenn/tape/body.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

std::shared_ptr<const SolvedState> off_tape(const std::shared_ptr<const FieldState>& any) {
  if (!any) return nullptr;
  const auto* state = dynamic_cast<const VoxelState*>(any.get());
  if (state == nullptr) throw UsageError("fields: this response is of a mesh");
  const TapedBody& taped = *state->body;
  const Body& stated = taped.model.body;
  const Geometry& geometry = stated.geometry();
  const Body body(with_materials(taped.problem, geometry.grid().cell_shape(), state->inputs),
                  geometry, stated.storage().law.solid, stated.host());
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
  const std::vector<Given> placed =
      place_inputs(problem, grid().cell_shape(), grid().node_shape(), body().device, inputs);
  const Var nodal_loads = input_at(inputs, nodal_loads_key);
  const auto state_of = [&](TapedBody& field, const Var& rise) {
    const bool main = &field == &body();
    VoxelState state = field.equations(placed, main ? nodal_loads : Var(), rise);
    state.u = main && nodal_values ? nodal_values : fieldgrad::solve(state, accuracy);
    return std::make_shared<const VoxelState>(std::move(state));
  };
  Response response;
  if (heat_) response.heat = state_of(*heat_, {});
  if (solid_)
    response.solid =
        state_of(*solid_, heat_ ? response.heat->u - problem.reference_temperature : Var());
  return response;
}

Fields VoxelNetwork::fields(const Response& response) const {
  return {grid(), off_tape(response.solid), off_tape(response.heat)};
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
