#include "physics/inputs.hpp"

#include "autodiff/operands.hpp"
#include "fieldgrad/autodiff/shaping.hpp"

namespace fieldgrad {

std::vector<Given> place_inputs(const Problem& problem, const Shape& cells, const Shape& nodes,
                                const Device& device, const Inputs& inputs) {
  std::vector<Given> placed;
  for (const auto& [key, value] : inputs) {
    expect_alike(key, value, Tensor(device, {0}));
    if (key == nodal_loads_key || (key == positions_key && nodes.size() == 1)) continue;
    const Slot slot = find_slot(problem, key);
    if (std::ranges::any_of(placed, [&](const Given& other) { return other.slot.key == slot.key; }))
      throw UsageError(fmt::format("{} is given twice, once as {}", slot.key, key));
    const bool of_fix = slot.part == Slot::Part::fix;
    const Shape& whole = of_fix ? nodes : cells;
    if (value.shape().empty() || (of_fix && value.shape().size() == 1)) {
      placed.push_back({slot, value});
    } else if (value.shape() == whole && !slot.is_number) {
      placed.push_back({slot, reshape(value, {value.size()})});
    } else {
      throw UsageError(fmt::format(
          "{} has shape {}, but must be one number{}", key, describe_shape(value.shape()),
          slot.is_number ? "" : " or have shape " + describe_shape(whole)));
    }
  }
  return placed;
}

std::vector<Given> inputs_of(const std::vector<Given>& inputs, Slot::Part part, bool solid) {
  std::vector<Given> some;
  std::ranges::copy_if(inputs, std::back_inserter(some), [&](const Given& input) {
    return input.slot.part == part && input.slot.acts_on(solid);
  });
  return some;
}

Problem with_materials(Problem problem, const Shape& cells, const std::vector<Given>& inputs) {
  for (const Given& input : inputs) {
    if (input.slot.part != Slot::Part::material) continue;
    set_value(problem, input.slot,
              input.is_scalar() ? Value(input.value.item())
                                : Value(input.value.value().to_host().reshaped(cells)));
  }
  return problem;
}

}  // namespace fieldgrad
