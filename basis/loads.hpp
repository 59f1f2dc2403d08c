// A problem's loads, integrated against C-HiDeNN's functions, on the tape.
#pragma once

#include "basis/space.hpp"
#include "physics/inputs.hpp"

namespace fieldgrad {

struct BasisLoads {
  /// Throws InputError. `inputs` are those of loads, each of which must be one number.
  BasisLoads(const Problem& problem, const Body& body, const BasisSpace& space,
             const Positions& positions, const std::vector<Given>& inputs);

  struct Cooled {
    int load;
    PointSet points;
    /// The coefficient times each point's area, and the heat that the ambient brings to the nodes.
    Var conductance, ambient;

    /// The heat that leaves the nodes for an ambient of zero.
    Var loss(const Var& u) const;
  };

  /// On the nodes, convection apart.
  Var applied;
  std::vector<Cooled> cooled;
};

}  // namespace fieldgrad
