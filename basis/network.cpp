#include "autodiff/operands.hpp"
#include "basis/state.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/hidenn/convolution.hpp"

namespace fieldgrad {
namespace {

Response response_of(BasisState state) {
  Response response;
  auto& own = state.stiffness.law.solid ? response.solid : response.heat;
  own = std::make_shared<const BasisState>(std::move(state));
  return response;
}

}  // namespace

BasisNetwork::BasisNetwork(const Problem& problem, const Basis& basis, const Device& device,
                           const SolverOptions& options)
    : BasisNetwork(problem, basis, device, options, false) {}

BasisNetwork::BasisNetwork(const Problem& problem, const Basis& basis, const Device& device,
                           const SolverOptions& options, bool is_strip)
    : linear_(problem, device, options) {
  std::vector<Index> cells = grid().cells;
  if (is_strip) cells.pop_back();
  check(basis, cells, problem.sources);
  space_ = std::make_shared<BasisSpace>(body().problem, body().model.body, body().model.supports,
                                        basis, device);
}

Tensor BasisNetwork::positions(int axis) const { return space_->positions.at(axis).value(); }

Tensor BasisNetwork::movable(int axis) const {
  std::vector<double> flags(positions(axis).size(), 1);
  for (const Index node : space_->breaks[axis]) flags[node] = 0;
  return Tensor::from(space_->device, flags);
}

Response BasisNetwork::solve(const Inputs& inputs, Accuracy accuracy) {
  BasisState state(body().shared_from_this(), space_, inputs);
  state.u = fieldgrad::solve(state, accuracy);
  return response_of(std::move(state));
}

Response BasisNetwork::at(const Var& nodal_values, const Inputs& inputs) {
  expect_shape("BasisNetwork::at", nodal_values, nodal_shape());
  expect_alike("BasisNetwork::at", nodal_values, positions(0));
  BasisState state(body().shared_from_this(), space_, inputs);
  state.u = nodal_values;
  return response_of(std::move(state));
}

Var BasisNetwork::potential_energy(const Response& response) {
  const FieldState& state = response.solid ? *response.solid : *response.heat;
  return dot(state.u, state.internal_forces(state.u) / 2 - state.loads);
}

}  // namespace fieldgrad
