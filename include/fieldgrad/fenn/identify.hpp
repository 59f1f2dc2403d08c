// Identifies materials and loads on a voxel grid from measurements. See docs/identification.md.
#pragma once

#include "fieldgrad/fenn/check.hpp"
#include "fieldgrad/inverse/experiment.hpp"
#include "fieldgrad/inverse/fit.hpp"

namespace fieldgrad {

struct IdentifyOptions {
  Method method = Method::measurements;
  FitOptions fit{};
  SolverOptions solver{};
};

struct Identified : FitResult {
  Grid grid;
  /// Arrays on cells, with NaN where there is no supported material or no value. Each quantity
  /// that is an unknown field anywhere has one, such as "E", or "E_relative" with a geometric mean
  /// of one if the scale is not determined. From `misfit_gradient`, such as "gradient_E".
  std::map<std::string, NdArray> maps;
  /// The problem's, with the constants that were found, and NaN for those that were not.
  std::vector<Material> materials;

  /// For each experiment.
  std::vector<Comparison> comparisons;
  /// Stress and heat flux mean nothing where a modulus is not determined.
  std::vector<Fields> fields;
  Timings timings;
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
