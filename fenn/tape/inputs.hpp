#pragma once

#include "fieldgrad/fenn/network.hpp"
#include "model/geometry.hpp"
#include "model/slots.hpp"

namespace fieldgrad {

/// An input, with its place in the problem. It is a scalar, or flat.
struct Given {
  Slot slot;
  Var value;

  bool is_scalar() const { return value.shape().empty(); }
};

/// All but the nodal loads. Throws InputError for a wrong key, and UsageError for a wrong array.
/// A fix's array may also be flat, with an entry for each node that it is the first to hold.
std::vector<Given> place_inputs(const Problem& problem, const Grid& grid, const Device& device,
                                const Inputs& inputs);

/// The problem with the values of its materials' inputs.
Problem with_materials(Problem problem, const Grid& grid, const std::vector<Given>& inputs);

}  // namespace fieldgrad
