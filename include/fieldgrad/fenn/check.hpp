#pragma once

#include <string>
#include <vector>

#include "fieldgrad/fenn/homogenize.hpp"

namespace fieldgrad {

/// What a problem amounts to, found without solving it.
struct Outline {
  struct Region {
    std::optional<std::int64_t> label;
    int material = 0;
    Index cells = 0;
  };

  Grid grid;
  std::vector<Region> regions;
  Index unknowns = 0;
  /// For each fix, how many values it is the first to prescribe.
  std::vector<Index> prescribed;
  std::vector<double> applied_force;
  double applied_heat = 0;
  /// About how much of the device's memory the work takes.
  double bytes = 0;
  std::vector<std::string> notes;
};

/// Each throws the InputError or ResourceError that the work itself would.
Outline check_solve(const Problem& problem, const Device& device,
                    const SolverOptions& options = {});
Outline check_homogenize(const Problem& problem, const Device& device,
                         const HomogenizeOptions& options = {});

}  // namespace fieldgrad
