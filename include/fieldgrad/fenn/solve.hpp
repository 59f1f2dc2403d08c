#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fieldgrad/fenn/fields.hpp"
#include "fieldgrad/fenn/options.hpp"
#include "fieldgrad/kernels/device.hpp"

namespace fieldgrad {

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
struct Solution : Fields {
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
class LoadStepError : public ConvergenceError {
 public:
  LoadStepError(const std::string& message, Solution last)
      : ConvergenceError(message), last_(std::make_shared<Solution>(std::move(last))) {}

  const Solution& last_converged() const { return *last_; }

 private:
  std::shared_ptr<const Solution> last_;
};

/// Throws InputError or ResourceError before any heavy work, and ConvergenceError if the tolerance
/// is not reached.
Solution solve(const Problem& problem, const Device& device = Device::automatic(),
               const SolverOptions& options = {});

}  // namespace fieldgrad
