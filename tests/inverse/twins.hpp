// Synthetic measurements.
#pragma once

#include "tests/fenn/samples.hpp"

namespace fieldgrad {

inline NdArray with_noise(const NdArray& exact, double noise, std::uint32_t seed) {
  NdArray noisy(exact.shape(), Type::float64);
  std::mt19937 random(seed);
  // Uniform, since the standard leaves its normal distribution to the library.
  for (Index n = 0; n < exact.size(); ++n)
    noisy.values<double>()[n] =
        exact[n] + noise * std::sqrt(12.0) * (static_cast<double>(random()) * 0x1p-32 - 0.5);
  return noisy;
}

/// The displacement, or the temperature, on the nodes.
inline NdArray exact_field(const Problem& problem) {
  return solve(problem, Device::cpu(), {.tolerance = 1e-11})
      .field(problem.physics == Physics::heat ? Field::temperature : Field::displacement);
}

inline Identified fit_to(const Problem& problem, const std::vector<Unknown>& unknowns,
                         const Measured& measured, const IdentifyOptions& options = {}) {
  return identify(problem, unknowns, {{.measured = measured}}, Device::cpu(), options);
}

/// Clamped on one side and pulled on the other.
inline Problem pulled(Physics physics, const std::vector<Index>& cells,
                      std::vector<Material> materials) {
  Problem problem{.physics = physics, .grid = {.cells = cells}, .materials = std::move(materials)};
  if (physics == Physics::heat) {
    problem.fixes = {{.on = "xmin", .temperature = 300}};
    problem.loads = {{.on = "xmax", .flux = 10}};
    return problem;
  }
  problem.fixes = {clamp("xmin")};
  problem.loads = {{.on = "xmax", .traction = {physics == Physics::neo_hookean ? 20 : 1, 0.1, 0}}};
  if (cells.size() == 3) return problem;
  problem.plane = Plane::strain;
  problem.fixes[0].uz = {};
  problem.loads[0].traction.pop_back();
  return problem;
}

inline std::vector<double> values_of(const Identified& found) {
  std::vector<double> values(found.unknowns.size());
  std::ranges::transform(found.unknowns, values.begin(), &Estimate::value);
  return values;
}

MATCHER_P(is_within, share, "") {
  return std::abs(std::get<0>(arg) / std::get<1>(arg) - 1) <= share;
}

}  // namespace fieldgrad
