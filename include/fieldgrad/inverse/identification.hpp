// Identification's options and results, on any discretisation. See docs/identification.md.
#pragma once

#include "fieldgrad/inverse/experiment.hpp"
#include "fieldgrad/inverse/fit.hpp"
#include "fieldgrad/physics/results.hpp"

namespace fieldgrad {

struct IdentifyOptions {
  Method method = Method::measurements;
  FitOptions fit{};
  SolverOptions solver{};
};

struct Identification : FitResult {
  /// Arrays on cells, with NaN where there is no supported material or no value. Each quantity
  /// that is an unknown field anywhere has one, such as "E", or "E_relative" with a geometric mean
  /// of one if the scale is not determined. From `misfit_gradient`, such as "gradient_E".
  std::map<std::string, NdArray> maps;
  /// The problem's, with the constants that were found, and NaN for those that were not.
  std::vector<Material> materials;
  /// For each experiment.
  std::vector<Comparison> comparisons;
  Timings timings;
};

}  // namespace fieldgrad
