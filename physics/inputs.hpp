#pragma once

#include "fieldgrad/physics/inputs.hpp"
#include "model/slots.hpp"

namespace fieldgrad {

/// An input, with its place in the problem. It is a scalar, or flat.
struct Given {
  Slot slot;
  Var value;

  bool is_scalar() const { return value.shape().empty(); }
};

/// All but the nodal loads and the positions. Throws InputError for a wrong key, and UsageError for
/// a wrong array. A fix's array may also be flat, with an entry for each node that it is the first
/// to hold.
std::vector<Given> place_inputs(const Problem& problem, const Shape& cells, const Shape& nodes,
                                const Device& device, const Inputs& inputs);

/// Those of one part of the problem that act on its displacement, or on its temperature.
std::vector<Given> inputs_of(const std::vector<Given>& inputs, Slot::Part part, bool solid);

/// Empty if there is none.
inline Var input_at(const Inputs& inputs, const std::string& key) {
  return inputs.contains(key) ? inputs.at(key) : Var();
}

/// The problem with the values of its materials' inputs.
Problem with_materials(Problem problem, const Shape& cells, const std::vector<Given>& inputs);

}  // namespace fieldgrad
