#pragma once

#include <vector>

#include "model/body.hpp"

namespace fieldgrad {

struct Prescribed {
  Index node;
  double value;
  int fix;  ///< The first that prescribes it, which is given its reaction.
};

/// For each component, its prescribed values in the order of their nodes.
using Supports = std::vector<std::vector<Prescribed>>;

/// Throws InputError for a fix that is empty, or that contradicts another.
Supports resolve_supports(const Problem& problem, const Body& body);

/// Every component of every node on the grid's sides, at zero.
Supports hold_sides(const Body& body);

}  // namespace fieldgrad
