// Identifies materials and loads on a voxel grid from measurements. See docs/identification.md.
#pragma once

#include "fieldgrad/fenn/check.hpp"
#include "fieldgrad/inverse/identification.hpp"

namespace fieldgrad {

struct Identified : Identification {
  /// For each experiment. Stress and heat flux mean nothing where a modulus is not determined.
  std::vector<Fields> fields;

  const Grid& grid() const { return fields.front().grid(); }
};

/// Throws as `solve` does.
Identified identify(const Problem& problem, const std::vector<Unknown>& unknowns,
                    const std::vector<Experiment>& experiments,
                    const Device& device = Device::automatic(),
                    const IdentifyOptions& options = {});

/// The misfit at the start, and its derivative for each entry of each unknown.
Identified misfit_gradient(const Problem& problem, const std::vector<Unknown>& unknowns,
                           const std::vector<Experiment>& experiments,
                           const Device& device = Device::automatic(),
                           const IdentifyOptions& options = {});

/// Makes their checks, and outlines the first experiment.
Outline check_identify(const Problem& problem, const std::vector<Unknown>& unknowns,
                       const std::vector<Experiment>& experiments, const Device& device,
                       const IdentifyOptions& options = {});

}  // namespace fieldgrad
