#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/voxel/medium.hpp"
#include "model/geometry.hpp"

namespace fieldgrad {

/// The cells that share a label and a material.
struct Phase {
  std::optional<std::int64_t> label;  ///< Absent if the problem has no labels.
  int material = 0;
  Index cells = 0;
};

struct PhaseMap {
  std::vector<Phase> phases;  ///< By label, then by material. Each has cells.
  Array<PhaseIndex> of_cell;  ///< On the host. Empty if one material fills the grid.
  std::vector<std::string> notes;
};

/// Decides which material fills each cell. Throws InputError unless every cell has one.
PhaseMap map_phases(const Problem& problem, const Geometry& geometry, const Device& host);

}  // namespace fieldgrad
