#include "fieldgrad/fenn/identify.hpp"

#include <fmt/format.h>

#include "fenn/preflight.hpp"
#include "fenn/tape/body.hpp"
#include "fenn/voxel_specimen.hpp"
#include "inverse/maps.hpp"
#include "kernels/text.hpp"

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

class Identification {
 public:
  Identification(const Problem& problem, const std::vector<Unknown>& unknowns,
                 const std::vector<Experiment>& experiments, const Device& device,
                 const IdentifyOptions& options)
      : problem_(problem),
        bytes_(require_memory(problem, unknowns, experiments.size(), device)),
        campaign_(problem, unknowns, experiments, options.method, options.fit,
                  [&](const Problem& one) {
                    return std::make_unique<VoxelSpecimen>(one, device, options.solver);
                  }) {}

  Identified run(bool gradients) {
    Identified result;
    result.timings.model = watch_.lap();
    const Fitted fitted = gradients ? campaign_.gradient() : campaign_.fit();
    static_cast<FitResult&>(result) = fitted.result;
    result.grid = network_of(campaign_.cases().front()).grid();
    result.maps = maps_of(campaign_, fitted, gradients);
    result.materials = materials_of(problem_, campaign_, result);
    for (LoadCase& load_case : campaign_.cases()) {
      const Inputs inputs =
          campaign_.inputs(load_case, gradients ? campaign_.starts() : fitted.values);
      result.comparisons.push_back(load_case.compare(inputs));
      result.fields.push_back(network_of(load_case).solve(load_case.all_inputs(inputs)).fields());
    }
    const std::vector<std::string> first = notes();
    result.notes.insert(result.notes.begin(), first.begin(), first.end());
    result.timings.solve = watch_.lap();
    return result;
  }

  Outline outline(const Device& device, const SolverOptions& options) {
    Outline outline = check_solve(campaign_.cases().front().problem(), device, options);
    outline.bytes = bytes_;
    outline.notes = notes();
    for (const LoadCase& load_case : campaign_.cases()) {
      const Observations& seen = load_case.observations();
      outline.notes.push_back(fmt::format("Measured at {}; {} dropped.",
                                          counted(seen.count(), "point"),
                                          with_commas(seen.points().dropped)));
    }
    return outline;
  }

 private:
  static VoxelNetwork& network_of(const LoadCase& load_case) {
    return static_cast<VoxelSpecimen&>(load_case.specimen()).network;
  }

  std::vector<std::string> notes() {
    std::vector<std::string> all;
    for (const LoadCase& load_case : campaign_.cases()) {
      for (const auto* some :
           {&network_of(load_case).body().model.notes, &load_case.observations().points().notes})
        add_new(all, *some);
    }
    return all;
  }

  const Problem& problem_;
  Stopwatch watch_;
  double bytes_;
  Campaign campaign_;
};

}  // namespace

Identified identify(const Problem& problem, const std::vector<Unknown>& unknowns,
                    const std::vector<Experiment>& experiments, const Device& device,
                    const IdentifyOptions& options) {
  return Identification(problem, unknowns, experiments, device, options).run(false);
}

Identified misfit_gradient(const Problem& problem, const std::vector<Unknown>& unknowns,
                           const std::vector<Experiment>& experiments, const Device& device,
                           const IdentifyOptions& options) {
  return Identification(problem, unknowns, experiments, device, options).run(true);
}

Outline check_identify(const Problem& problem, const std::vector<Unknown>& unknowns,
                       const std::vector<Experiment>& experiments, const Device& device,
                       const IdentifyOptions& options) {
  return Identification(problem, unknowns, experiments, device, options)
      .outline(device, options.solver);
}

}  // namespace fieldgrad
