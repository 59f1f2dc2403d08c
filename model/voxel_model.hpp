#pragma once

#include <string>
#include <vector>

#include "model/free_motions.hpp"

namespace fieldgrad {

/// One field of a problem, its displacement or its temperature, checked and ready to solve.
struct VoxelModel {
  /// Throws InputError. Cells that `within` has left out are left out here too.
  VoxelModel(const Problem& problem, const Geometry& geometry, bool solid, const Device& host,
             const Body* within = nullptr);

  /// Without the cells that nothing supports.
  Body body;
  std::size_t fixes;  ///< How many the problem has.
  Supports supports;
  std::vector<Convected> convection;
  /// There are several fixes, but no part of the body has two of them.
  bool apart = false;
  NodalLoads loads;
  FreeMotions free_motions;
  /// The sum of `loads`, by component.
  std::vector<double> applied_load;
  /// The sum of the sizes of all their components, before any is moved.
  double gross_load = 0;
  /// Sentences on what was found, for the user.
  std::vector<std::string> notes;
};

/// Makes void the parts that are not `kept`.
void leave_out_parts(Body& body, const Connectivity& connectivity, const std::vector<bool>& kept);

/// Which parts have a prescribed value.
std::vector<bool> supported_parts(const Body& body, const Connectivity& connectivity,
                                  const Supports& supports);

}  // namespace fieldgrad
