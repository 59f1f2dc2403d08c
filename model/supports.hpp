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

/// The same on any discretisation. `values_of` takes a fix's index, and one of its values with its
/// key, and returns what that prescribes. `describe` says where a node is.
Supports resolve_supports(
    const Problem& problem, int dimension, bool solid,
    const std::function<std::vector<Prescribed>(int, const Value&, const std::string&)>& values_of,
    const std::function<std::string(Index)>& describe);

/// The unknowns that one component's supports prescribe.
std::vector<Index> unknowns_of(const Supports& supports, int component, Index volume);

/// Every component of every node on the grid's sides, at zero.
Supports hold_sides(const Body& body);

}  // namespace fieldgrad
