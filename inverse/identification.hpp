#pragma once

#include "fieldgrad/inverse/identification.hpp"
#include "inverse/maps.hpp"
#include "kernels/text.hpp"
#include "physics/settings.hpp"

namespace fieldgrad {

/// The whole of `identify`, on any kind of specimen. It keeps references to the problem and the
/// options.
class Identifier {
 public:
  Identifier(const Problem& problem, const std::vector<Unknown>& unknowns,
             const std::vector<Experiment>& experiments, const IdentifyOptions& options,
             const MakeSpecimen& make)
      : problem_(problem),
        campaign_(problem, unknowns, experiments, options.method, options.fit, make) {}

  /// `Made` is the specimens' type, whose network gives the result's `fields`.
  template <class Result, class Made>
  Result run(bool gradients) {
    Result result;
    result.timings.model = watch_.lap();
    const Fitted fitted = gradients ? campaign_.gradient() : campaign_.fit();
    static_cast<FitResult&>(result) = fitted.result;
    result.maps = maps_of(campaign_, fitted, gradients);
    result.materials = materials_of(problem_, campaign_, result);
    for (LoadCase& load_case : campaign_.cases()) {
      const Inputs inputs =
          campaign_.inputs(load_case, gradients ? campaign_.starts() : fitted.values);
      auto& network = static_cast<Made&>(load_case.specimen()).network;
      result.comparisons.push_back(load_case.compare(inputs));
      result.fields.push_back(network.fields(network.solve(load_case.all_inputs(inputs))));
    }
    result.notes = notes();
    add_new(result.notes, fitted.result.notes);
    result.timings.solve = watch_.lap();
    return result;
  }

  /// `check` outlines the first experiment's problem.
  Outline outline(const std::function<Outline(const Problem&)>& check) {
    Outline outline = check(campaign_.cases().front().problem());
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
  std::vector<std::string> notes() {
    std::vector<std::string> all;
    for (const LoadCase& load_case : campaign_.cases()) {
      add_new(all, load_case.specimen().notes());
      add_new(all, load_case.observations().points().notes);
    }
    return all;
  }

  const Problem& problem_;
  Stopwatch watch_;
  Campaign campaign_;
};

}  // namespace fieldgrad
