#include "fenn/models.hpp"

#include "fenn/large_deformation.hpp"
#include "fenn/preflight.hpp"
#include "model/notes.hpp"

namespace fieldgrad {
namespace {

// Bytes for each unknown beside those of a linear solve with loads on surfaces only.
double extra_bytes(const Problem& problem) {
  if (problem.physics == Physics::neo_hookean) return large_deformation_bytes;
  const bool dense = !problem.loads.empty();
  const bool thermal = problem.physics == Physics::thermoelasticity;
  return sizeof(double) * (static_cast<double>(dense) + (thermal ? 2 : 0));
}

}  // namespace

Models::Models(const Problem& problem, const Device& device, const SolverOptions& options,
               double extra)
    : geometry(problem) {
  check_settings(problem, geometry.dimension(), options);
  bytes = require_memory(problem, geometry, device, extra_bytes(problem) + extra);
  const bool coupled = problem.physics == Physics::thermoelasticity;
  if (coupled || problem.physics == Physics::heat)
    heat.emplace(problem, geometry, false, device.host());
  if (coupled && !heat->free_motions.parts().empty()) {
    throw unknown_thermal_strain(problem.sources("fix"));
  }
  if (problem.physics != Physics::heat)
    solid.emplace(problem, geometry, true, device.host(), heat ? &heat->body : nullptr);
}

std::vector<std::string> Models::notes() const {
  std::vector<std::string> all = heat ? heat->notes : solid->notes;
  add_new(all, main().notes);
  return all;
}

}  // namespace fieldgrad
