// What a file of phases, or the same keys from Python, asks of a material network.
#pragma once

#include "fieldgrad/surrogate/material.hpp"

namespace fieldgrad {

struct Statement;

struct MaterialQuery {
  PhasePair phases;
  /// If it is empty, the question is the stiffness.
  std::vector<PathLeg> path;
};

/// Each throws InputError.
MaterialQuery read_material_query(const Statement& statement);
MaterialQuery read_material_query(const std::filesystem::path& file);

}  // namespace fieldgrad
