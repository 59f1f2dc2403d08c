#include "fieldgrad/hidenn/network.hpp"

#include "autodiff/operands.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "hidenn/cell_finder.hpp"
#include "hidenn/measures.hpp"
#include "hidenn/respond.hpp"
#include "hidenn/solver.hpp"
#include "model/notes.hpp"
#include "physics/settings.hpp"

namespace fieldgrad {
namespace {

void expect_array(std::string_view name, const Var& array, const Shape& shape,
                  const Device& device) {
  expect_shape(name, array, shape);
  expect_alike(name, array, Tensor(device, {0}));
}

std::vector<Given> placed(const MeshBody& body, const Inputs& inputs) {
  if (inputs.contains(positions_key))
    expect_array(positions_key, inputs.at(positions_key), body.positions.shape(), body.device);
  return place_inputs(body.problem, {body.topology->cells()}, {body.topology->nodes()}, body.device,
                      inputs);
}

}  // namespace

std::shared_ptr<const Topology> checked_topology(const Mesh& mesh, const Problem& problem,
                                                 const Device& device) {
  auto topology = std::make_shared<const Topology>(mesh, device.host());
  if (!mesh.cracks) refuse_seams(*topology, problem.sources("mesh"));
  return topology;
}

MeshNetwork::MeshNetwork(const Mesh& mesh, const Problem& stated, const Device& device,
                         const SolverOptions& options)
    : MeshNetwork(checked_topology(mesh, stated, device), stated, device, options) {}

MeshNetwork::MeshNetwork(const std::shared_ptr<const Topology>& topology, const Problem& stated,
                         const Device& device, const SolverOptions& options) {
  Problem problem = stated;
  if (!problem.grid.cells.empty() || problem.image)
    throw InputError(problem.sources("grid"), "a problem on a mesh has no grid; leave one out");
  if (topology->dimension() == 1 && problem.physics == Physics::neo_hookean)
    throw InputError(problem.sources("physics"), "neo-hookean is for 2D and 3D meshes");
  check_settings(problem, topology->dimension(), options);
  if (!(problem.thickness > 0 && std::isfinite(problem.thickness)) ||
      (topology->dimension() == 3 && problem.thickness != 1))
    throw InputError(problem.sources("thickness"),
                     fmt::format("a thickness or area of {} must be positive, and is not for 3D",
                                 problem.thickness));
  if (options.gauss_points != 2 && options.gauss_points != 3)
    throw InputError(problem.sources("solver.gauss_points"),
                     fmt::format("gauss_points = {} must be 2 or 3", options.gauss_points));
  for (Material& material : problem.materials) {
    if (topology->dimension() == 1) material.nu = {};  // A bar's stiffness does not depend on it.
  }

  const bool coupled = problem.physics == Physics::thermoelasticity;
  if (coupled || problem.physics == Physics::heat)
    heat = std::make_shared<MeshBody>(problem, topology, false, device, options, nullptr);
  if (coupled && !heat->model.free_parts.empty())
    throw unknown_thermal_strain(problem.sources("fix"));
  if (problem.physics != Physics::heat)
    solid = std::make_shared<MeshBody>(problem, topology, true, device, options,
                                       heat ? &heat->model.composition : nullptr);
}

const Tensor& MeshNetwork::positions() const { return body().positions; }

Shape MeshNetwork::nodal_shape() const { return body().shape; }

Tensor MeshNetwork::free_values() const {
  std::vector<bool> free = free_unknowns(body());
  for (const Index pin : body().model.pins) free[pin] = true;
  return Tensor::from(body().device, {free.begin(), free.end()}).reshaped(nodal_shape());
}

Response respond(MeshNetwork& network, const Inputs& inputs,
                 const std::function<Var(const MeshState&)>& values_of) {
  MeshBody& main = network.body();
  const std::vector<Given> given = placed(main, inputs);
  const auto state_of = [&](MeshBody& field, const Var& rise) {
    MeshState state =
        field.equations(given, input_at(inputs, positions_key),
                        &field == &main ? input_at(inputs, nodal_loads_key) : Var(), rise);
    state.u = values_of(state);
    return std::make_shared<const MeshState>(std::move(state));
  };
  Response response;
  if (network.heat) response.heat = state_of(*network.heat, {});
  if (network.solid)
    response.solid =
        state_of(*network.solid,
                 network.heat ? response.heat->u - main.problem.reference_temperature : Var());
  return response;
}

void check_positions(const MeshBody& body, const Inputs& inputs) {
  if (!inputs.contains(positions_key)) return;
  expect_array(positions_key, inputs.at(positions_key), body.positions.shape(), body.device);
  const Index cell = find_inverted(body, to_host_vectors(inputs.at(positions_key).value()));
  if (cell >= 0)
    throw InputError("the positions turn " + body.topology->describe_cell(cell) + " inside out");
}

Response MeshNetwork::solve(const Inputs& inputs, Accuracy accuracy) {
  check_positions(body(), inputs);
  return respond(*this, inputs,
                 [&](const MeshState& state) { return fieldgrad::solve(state, accuracy); });
}

Response MeshNetwork::at(const Var& nodal_values, const Inputs& inputs) {
  expect_array("MeshNetwork::at", nodal_values, nodal_shape(), body().device);
  return respond(*this, inputs, [&](const MeshState& state) {
    return state.body.get() == &body() ? nodal_values : fieldgrad::solve(state, {});
  });
}

Var MeshNetwork::strain_energy(const Var& nodal_values, const Inputs& inputs) {
  expect_array("strain_energy", nodal_values, nodal_shape(), body().device);
  return body()
      .materials_of(placed(body(), inputs), input_at(inputs, positions_key))
      .energy(nodal_values);
}

Var MeshNetwork::potential_energy(const Var& nodal_values, const Inputs& inputs) {
  if (solid && heat)
    throw UsageError("potential_energy: thermoelasticity has two fields, and no one energy");
  const Response response = at(nodal_values, inputs);
  return main_state(response).potential_energy(nodal_values);
}

Var MeshNetwork::with_supports(const Var& nodal_values, const Inputs& inputs) {
  expect_array("with_supports", nodal_values, nodal_shape(), body().device);
  const Picker& held = body().held;
  const Tensor mask = held.put(Tensor::full(body().device, {held.size()}, 1)).value();
  return select(
      mask, held.put(body().prescribed(placed(body(), inputs), input_at(inputs, positions_key))),
      nodal_values);
}

Var MeshNetwork::volumes(const Var& moved) const {
  expect_array("volumes", moved, positions().shape(), body().device);
  return body().problem.thickness * body().cells().to_cells(body().cells().measure(moved));
}

std::map<std::string, Tensor> MeshNetwork::starts() const {
  std::map<std::string, Tensor> all;
  if (solid && solid->start) all["displacement"] = solid->start;
  if (heat && heat->start) all["temperature"] = heat->start;
  return all;
}

void MeshNetwork::set_starts(const std::map<std::string, Tensor>& starts) {
  for (const auto& [name, field] : {std::pair{"displacement", solid}, {"temperature", heat}}) {
    if (field && starts.contains(name))
      expect_array(name, starts.at(name), field->shape, field->device);
    if (field) field->start = starts.contains(name) ? starts.at(name) : Tensor();
  }
}

}  // namespace fieldgrad
