#include "fieldgrad/fenn/identify.hpp"

#include "fenn/preflight.hpp"
#include "fenn/tape/body.hpp"
#include "fenn/voxel_specimen.hpp"
#include "inverse/identification.hpp"

namespace fieldgrad {
namespace {

// For each cell of each unknown field: L-BFGS's twenty tensors, and some ten more.
constexpr double field_bytes = 32 * sizeof(double);
// For each unknown of each experiment: its data, their weights and maps, and its solves' starts.
constexpr double experiment_bytes = 16 * sizeof(double);

// All experiments' solves wait on the tape at once.
double require_memory(const Problem& problem, const std::vector<Unknown>& unknowns,
                      std::size_t experiments, const Device& device) {
  const Geometry geometry(problem);
  const auto fields = std::ranges::count_if(
      unknowns, [](const Unknown& one) { return one.kind != Unknown::Kind::constant; });
  const double components = problem.physics == Physics::heat ? 1 : geometry.dimension();
  const auto each = static_cast<double>(experiments);
  // Gauss-Newton holds a column for each unknown, and as many responses to noise.
  const double columns = 2 * sizeof(double) * static_cast<double>(unknowns.size());
  return require_memory(problem, geometry, device,
                        each * (experiment_bytes + columns + tape_bytes) +
                            (each - 1) * 6 * sizeof(double) +
                            field_bytes * static_cast<double>(fields) / components);
}

Identifier identifier(const Problem& problem, const std::vector<Unknown>& unknowns,
                      const std::vector<Experiment>& experiments, const Device& device,
                      const IdentifyOptions& options) {
  require_memory(problem, unknowns, experiments.size(), device);
  return {problem, unknowns, experiments, options, [&](const Problem& one) {
            return std::make_unique<VoxelSpecimen>(one, device, options.solver);
          }};
}

}  // namespace

Identified identify(const Problem& problem, const std::vector<Unknown>& unknowns,
                    const std::vector<Experiment>& experiments, const Device& device,
                    const IdentifyOptions& options) {
  return identifier(problem, unknowns, experiments, device, options)
      .run<Identified, VoxelSpecimen>(false);
}

Identified misfit_gradient(const Problem& problem, const std::vector<Unknown>& unknowns,
                           const std::vector<Experiment>& experiments, const Device& device,
                           const IdentifyOptions& options) {
  return identifier(problem, unknowns, experiments, device, options)
      .run<Identified, VoxelSpecimen>(true);
}

Outline check_identify(const Problem& problem, const std::vector<Unknown>& unknowns,
                       const std::vector<Experiment>& experiments, const Device& device,
                       const IdentifyOptions& options) {
  return identifier(problem, unknowns, experiments, device, options)
      .outline([&](const Problem& first) {
        Outline outline = check_solve(first, device, options.solver);
        outline.bytes = require_memory(problem, unknowns, experiments.size(), device);
        return outline;
      });
}

}  // namespace fieldgrad
