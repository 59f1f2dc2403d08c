#include "physics/field_state.hpp"

#include <limits>
#include <numeric>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

Index count_nodes(const Shape& shape) {
  return std::accumulate(shape.begin() + 1, shape.end(), Index{1}, std::multiplies{});
}

std::vector<Index> held_unknowns(const Supports& supports, Index nodes) {
  std::vector<Index> all;
  for (int c = 0; c < std::ssize(supports); ++c)
    std::ranges::copy(unknowns_of(supports, c, nodes), std::back_inserter(all));
  return all;
}

}  // namespace

HeldValues::HeldValues(Device device, const Supports& supports, std::size_t fixes,
                       const Shape& shape)
    : Picker(device, shape, held_unknowns(supports, count_nodes(shape))),
      device_(std::move(device)),
      supports_(supports),
      fixes_(static_cast<Index>(fixes)),
      nodes_(count_nodes(shape)) {
  std::vector<double> values;
  for (const std::vector<Prescribed>& entries : supports_) {
    for (const Prescribed& entry : entries) values.push_back(entry.value);
  }
  stated_values_ = Tensor::from(device_, values);
}

std::vector<Index> HeldValues::nodes_of(int component) const {
  return unknowns_of(supports_, component, 0);
}

std::vector<Index> HeldValues::nodes_of(const Slot& slot) const {
  std::vector<Index> nodes;
  for (const Prescribed& entry : supports_[slot.component()]) {
    if (entry.fix == slot.index) nodes.push_back(entry.node);
  }
  return nodes;
}

Var HeldValues::prescribed(const std::vector<Given>& inputs) {
  const Tensor rest = stated_values_.clone();
  Var given;
  for (const auto& [slot, value] : inputs) {
    if (!of_fixes_.contains(slot.key)) {
      std::vector<Index> places;
      Index place = 0;
      for (int c = 0; c < std::ssize(supports_); ++c) {
        for (const Prescribed& entry : supports_[c]) {
          if (entry.fix == slot.index && c == slot.component()) places.push_back(place);
          ++place;
        }
      }
      of_fixes_.try_emplace(slot.key, Picker(device_, {nodes_}, nodes_of(slot)),
                            Picker(device_, {place}, places));
    }
    const auto& [nodes, places] = of_fixes_.at(slot.key);
    places.overwrite(rest, zeros_like(rest, {places.size()}));
    accumulate(given,
               places.put(value.shape() == Shape{nodes_} ? nodes.take(value)
                                                         : broadcast(value, {places.size()})));
  }
  return given ? given + rest : rest;
}

Var HeldValues::sum_by_fix(const Var& nodal) const {
  std::vector<Var> sums;
  const Var values = take(nodal);
  if (fixes_ > std::numeric_limits<std::uint16_t>::max())
    throw InputError("reactions on the tape are for at most 65,535 fixes");
  Index first = 0;
  for (const std::vector<Prescribed>& entries : supports_) {
    std::vector<std::uint16_t> of_entries(entries.size());
    std::ranges::transform(entries, of_entries.begin(), &Prescribed::fix);
    sums.push_back(Groups({device_, of_entries}, fixes_)
                       .sum(slice(values, 0, first, first + std::ssize(entries))));
    first += std::ssize(entries);
  }
  return rotate_axes(stack(sums), 1);
}

Var FieldState::imbalance(const Var& at) const {
  return loads ? internal_forces(at) - loads : internal_forces(at);
}

Var record_solution(const FieldState& equations, const Tensor& u,
                    const std::function<Tensor(const Tensor&, bool)>& invert) {
  const Picker& picker = equations.held();
  const Var held = record("supports", u,
                          {{equations.prescribed, std::bind_front(&Picker::take, picker),
                            std::bind_front(&Picker::put, picker)}});
  const auto is_constant = [](const Given& input) { return input.value.is_constant(); };
  if (std::ranges::all_of(equations.inputs, is_constant) && equations.loads.is_constant() &&
      !equations.moves())
    return u;
  const auto same = [](const Var& change) { return change; };
  return record("solve", u,
                {{held, same, same},
                 {equations.imbalance(held),
                  [invert](const Var& gradient) { return -invert(gradient.value(), true); },
                  [invert](const Var& change) { return -invert(change.value(), false); }}});
}

}  // namespace fieldgrad
