#pragma once

#include <fmt/format.h>

#include "fieldgrad/design/optimize.hpp"

namespace fieldgrad {

/// Clamped at xmin, and pushed down at the lower edge of xmax.
inline Problem end_loaded(const std::vector<Index>& cells) {
  Problem problem{
      .grid = {.cells = cells},
      .materials = {{.E = 2, .nu = 0.3}},
      .fixes = {{.on = "xmin", .ux = 0, .uy = 0}},
      .loads = {{.on = where(fmt::format("x == {} && y == 0", cells[0])), .force = {0, -1}}}};
  if (cells.size() == 2) {
    problem.plane = Plane::stress;
  } else {
    problem.fixes[0].uz = 0;
    problem.loads[0].force.emplace_back(0);
  }
  return problem;
}

/// Heated throughout, and kept at 20 degrees on a part of xmin.
inline Problem heated(const std::vector<Index>& cells) {
  return {.physics = Physics::heat,
          .grid = {.cells = cells},
          .materials = {{.conductivity = 3}},
          .fixes = {{.on = where("x == 0 && y < 2.5"), .temperature = 20}},
          .loads = {{.source = 0.1}}};
}

}  // namespace fieldgrad
