#include "physics/settings.hpp"

#include <fmt/format.h>

#include "model/tensors.hpp"

namespace fieldgrad {
namespace {

constexpr double least_tolerance = 1e-13;

void check_large_deformation(const Problem& problem, int dimension) {
  if (dimension == 2 && problem.plane == Plane::stress) {
    throw InputError(problem.sources("plane"),
                     "plane = \"stress\" is not available for neo-hookean; use \"strain\", or a 3D "
                     "grid one cell thick");
  }
  for (std::size_t m = 0; m < problem.materials.size(); ++m) {
    if (!is_anisotropic(problem.materials[m], problem, true)) continue;
    throw InputError(problem.sources(fmt::format("material[{}]", m)),
                     "a neo-hookean material is isotropic; give it E and nu");
  }
}

}  // namespace

void check_options(const SolverOptions& options, const Sources& sources) {
  if (!(options.tolerance >= least_tolerance && options.tolerance < 1)) {
    throw InputError(
        sources("solver.tolerance"),
        fmt::format(
            "tolerance = {} must be below 1, and at least {}, near which double precision ends",
            options.tolerance, least_tolerance));
  }
  if (options.iterations < 1)
    throw InputError(sources("solver.iterations"),
                     fmt::format("iterations = {} must be at least 1", options.iterations));
  if (options.steps < 1)
    throw InputError(sources("solver.steps"),
                     fmt::format("steps = {} must be at least 1", options.steps));
}

void check_settings(const Problem& problem, int dimension, const SolverOptions& options) {
  check_options(options, problem.sources);
  if (problem.physics == Physics::neo_hookean) check_large_deformation(problem, dimension);
  if (!std::isfinite(problem.reference_temperature)) {
    throw InputError(problem.sources("reference_temperature"),
                     "reference_temperature must be a finite number");
  }
}

}  // namespace fieldgrad
