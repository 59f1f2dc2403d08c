// `predict` for a neural ODE.
#pragma once

#include "fieldgrad/surrogate/neural_ode.hpp"

namespace fieldgrad::cli {

/// `inputs` are a .npy of starts, and perhaps a .npy of times or "times=0,0.5,1". It prints a CSV
/// table, unless `output` names a folder.
void predict_trajectories(const std::filesystem::path& file,
                          const std::vector<std::filesystem::path>& inputs, const Device& device,
                          const std::filesystem::path& output, bool extrapolate);

}  // namespace fieldgrad::cli
