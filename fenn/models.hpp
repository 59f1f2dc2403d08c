#pragma once

#include "fieldgrad/physics/options.hpp"
#include "model/voxel_model.hpp"

namespace fieldgrad {

/// A problem's one or two models, after every check.
struct Models {
  /// `extra` is the bytes for each unknown that the task holds beside those of a solve.
  Models(const Problem& problem, const Device& device, const SolverOptions& options,
         double extra = 0);

  const VoxelModel& main() const { return solid ? *solid : *heat; }
  std::vector<std::string> notes() const;

  Geometry geometry;
  double bytes = 0;
  std::optional<VoxelModel> heat, solid;
};

}  // namespace fieldgrad
