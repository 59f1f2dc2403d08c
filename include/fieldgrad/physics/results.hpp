// What a solve gives, on any discretisation. See docs/results.md.
#pragma once

#include <memory>
#include <string_view>

#include "fieldgrad/model/problem.hpp"
#include "fieldgrad/physics/options.hpp"

namespace fieldgrad {

/// The first two lie on nodes, the others at cell centres.
enum class Field {
  displacement,
  temperature,
  stress,
  strain,
  principal_stress,
  principal_strain,
  von_mises,
  energy_density,
  heat_flux,
  temperature_gradient
};

std::string_view name_of(Field field);

/// Those that a solve of this physics gives.
std::vector<Field> fields_of(Physics physics);

/// Over the supported cells of one label or, if there are no labels, of one material. What the
/// physics lacks is empty or zero.
struct Statistics {
  std::optional<std::int64_t> label;
  int material = 0;
  Index cells = 0;  ///< All of them, supported or not.
  double volume_fraction = 0;
  std::vector<double> mean_stress, mean_strain, mean_heat_flux;
  double mean_von_mises = 0, max_von_mises = 0, strain_energy = 0, mean_temperature = 0;
};

/// One point of the force-displacement curve of a large deformation.
struct LoadStep {
  double load_factor = 0;
  /// The root mean square motion of the fix that moves most, and the force that does its work. If
  /// none moves: the sum of the loads' sizes, and the displacement on which that does their work.
  double displacement = 0, force = 0;
  Matrix reactions;
  int newton_iterations = 0;
};

/// What the physics lacks is empty or zero.
struct SolveFigures {
  int iterations = 0;
  double error = 0;  ///< Estimated, relative.

  /// For heat alone, the first is half the integral of k grad T . grad T.
  double strain_energy = 0, potential_energy = 0;
  /// For each fix, the force that it exerts on the body, and the heat that enters through it.
  Matrix reactions;
  std::vector<double> heat_flows;
  /// For each fix, the moment that it exerts about the centre of its nodes: about z alone in 2D.
  Matrix reaction_moments;
  /// For each load, the heat that enters by its convection.
  std::vector<double> convection_flows;
  /// The sums of the loads that act on supported material, convection apart.
  std::vector<double> applied_force;
  double applied_heat = 0;
  /// If nothing but two opposite sides with uniform values drives the body: the mean stress over
  /// the mean strain, or the mean heat flux over the mean gradient, pores included.
  std::optional<double> apparent_modulus, apparent_conductivity;

  Index unsupported_cells = 0;
  /// Rigid motions that nothing stops or drives, and that the result is therefore free of.
  std::vector<std::string> removed_motions;
  std::vector<LoadStep> curve;
  /// Sentences that the user should see.
  std::vector<std::string> notes;
  Timings timings;
};

/// A large deformation could not be carried to its full load.
template <class Result>
class UnfinishedLoad : public ConvergenceError {
 public:
  UnfinishedLoad(const std::string& message, Result last)
      : ConvergenceError(message), last_(std::make_shared<Result>(std::move(last))) {}

  const Result& last_converged() const { return *last_; }

 private:
  std::shared_ptr<const Result> last_;
};

/// What a problem amounts to, found without solving it.
struct Outline {
  struct Region {
    std::optional<std::int64_t> label;
    int material = 0;
    Index cells = 0;
  };

  Grid grid;  ///< Empty for a mesh.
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

}  // namespace fieldgrad
