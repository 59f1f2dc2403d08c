#pragma once

#include "fieldgrad/surrogate/material.hpp"

namespace fieldgrad::cli {

/// Prints the stiffness, or the path, for one file of phases.
void predict_material(const MaterialNetwork& network,
                      const std::vector<std::filesystem::path>& inputs, bool extrapolate);

}  // namespace fieldgrad::cli
