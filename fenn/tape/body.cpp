#include "fenn/tape/body.hpp"

#include <limits>

#include "autodiff/operands.hpp"
#include "fenn/tape/operators.hpp"
#include "fenn/voxel_system.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

std::vector<Index> held_unknowns(const VoxelModel& model) {
  std::vector<Index> all;
  for (int c = 0; c < model.body.components(); ++c) {
    std::ranges::copy(unknowns_of(model.supports, c, model.body.geometry().nodes().count()),
                      std::back_inserter(all));
  }
  return all;
}

}  // namespace

Var TapedState::internal_forces(const Var& at) const {
  Var forces = fieldgrad::internal_forces(medium, at);
  for (const auto& [matrix, coefficient] : loads.cooling)
    forces = forces + reshape(coefficient * matrix(reshape(at, {at.size()})), at.shape());
  return forces;
}

Var TapedState::imbalance(const Var& at) const {
  return loads.nodal ? internal_forces(at) - loads.nodal : internal_forces(at);
}

TapedBody::TapedBody(Problem stated, VoxelModel checked, Device on, SolverOptions solver)
    : problem(std::move(stated)),
      model(std::move(checked)),
      device(std::move(on)),
      options(std::move(solver)),
      shape(nodal_shape(model.body.geometry().lattice(), model.body.components())),
      materials(problem, model.body, device, model.body.geometry().lattice()),
      held(device, shape, held_unknowns(model)) {
  std::vector<double> values;
  for (const std::vector<Prescribed>& entries : model.supports) {
    for (const Prescribed& entry : entries) values.push_back(entry.value);
  }
  stated_values_ = Tensor::from(device, values);
}

std::vector<Index> TapedBody::nodes_of(const Slot& slot) const {
  std::vector<Index> nodes;
  for (const Prescribed& entry : model.supports[slot.component()]) {
    if (entry.fix == slot.index) nodes.push_back(entry.node);
  }
  return nodes;
}

Var TapedBody::prescribed(const std::vector<Given>& inputs) {
  const Index volume = model.body.geometry().nodes().count();
  const Tensor rest = stated_values_.clone();
  Var given;
  for (const auto& [slot, value] : inputs) {
    if (!of_fixes_.contains(slot.key)) {
      std::vector<Index> places;
      Index place = 0;
      for (int c = 0; c < model.body.components(); ++c) {
        for (const Prescribed& entry : model.supports[c]) {
          if (entry.fix == slot.index && c == slot.component()) places.push_back(place);
          ++place;
        }
      }
      of_fixes_.try_emplace(slot.key, Picker(device, {volume}, nodes_of(slot)),
                            Picker(device, {place}, places));
    }
    const auto& [nodes, places] = of_fixes_.at(slot.key);
    places.overwrite(rest, zeros_like(rest, {places.size()}));
    accumulate(given,
               places.put(value.shape() == Shape{volume} ? nodes.take(value)
                                                         : broadcast(value, {places.size()})));
  }
  return given ? given + rest : rest;
}

TapedState TapedBody::equations(const std::vector<Given>& inputs, const Var& nodal_loads,
                                const Var& rise) {
  const auto own = [&](Slot::Part part) {
    std::vector<Given> some;
    std::ranges::copy_if(inputs, std::back_inserter(some), [&](const Given& input) {
      return input.slot.part == part && input.slot.acts_on(model.body.storage().law.solid);
    });
    return some;
  };
  const std::vector<Given> of_loads = own(Slot::Part::load);
  if (!loads_ || !loads_->takes(of_loads))
    loads_.emplace(problem, model, materials, device, of_loads);
  TapedState state{shared_from_this(),
                   inputs,
                   materials(own(Slot::Part::material)),
                   (*loads_)(of_loads),
                   prescribed(own(Slot::Part::fix)),
                   rise};
  if (nodal_loads) expect_shape(nodal_loads_key, nodal_loads, shape);
  accumulate(state.loads.nodal, nodal_loads);
  if (rise) accumulate(state.loads.nodal, thermal_load(state.medium, rise));
  return state;
}

Var TapedBody::sum_by_fix(const Var& nodal) const {
  std::vector<Var> sums;
  const Var values = held.take(nodal);
  const auto fixes = static_cast<Index>(model.fixes);
  if (fixes > std::numeric_limits<std::uint16_t>::max())
    throw InputError("reactions on the tape are for at most 65,535 fixes");
  Index first = 0;
  for (const std::vector<Prescribed>& entries : model.supports) {
    std::vector<std::uint16_t> of_entries(entries.size());
    std::ranges::transform(entries, of_entries.begin(), &Prescribed::fix);
    sums.push_back(Groups({device, of_entries}, fixes)
                       .sum(slice(values, 0, first, first + std::ssize(entries))));
    first += std::ssize(entries);
  }
  return rotate_axes(stack(sums), 1);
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
