#pragma once

#include "hidenn/separated/system.hpp"

namespace fieldgrad::separated {

/// Gauss points in a cell. With too few, nodes that move find an energy below the exact one.
constexpr int least_points(bool nodes_move) { return nodes_move ? 8 : 2; }

/// All that a SeparatedModel is.
struct Modes {
  Physics physics = Physics::heat;
  Grid grid{};
  Basis basis{};
  bool moved = false;
  std::vector<ParameterRange> parameters{};
  std::vector<Line> lines{};
  /// The lift, and then `count` modes of one term for each component.
  Sum u{};
  int count = 0;
  std::vector<Coefficient> material{};
  double error = 0;
  bool converged = false;

  LawKind law() const { return {grid.dimension(), physics != Physics::heat}; }
};

}  // namespace fieldgrad::separated
