#pragma once

#include <functional>

#include "solvers/conjugate_gradient.hpp"

namespace fieldgrad {

struct NewtonResult {
  enum class Outcome { converged, inadmissible, overlapping, unstable, slow };
  Outcome outcome = Outcome::slow;
  int iterations = 0;
  int linear_iterations = 0;
  double error = 0;  ///< Estimated, relative.
};

/// The equilibrium of a body with a potential energy. Prescribed unknowns never change.
class NonlinearSystem {
 public:
  virtual ~NonlinearSystem() = default;

  /// Sets r to the loads less the internal forces. Returns the internal forces times u, which is
  /// the scale of energies, or NaN if the body cannot take that state.
  virtual double residual(const Array<double>& u, const Array<double>& r) = 0;

  /// Sets `step` to the solution, to that tolerance, of the tangent at u with the loads r.
  virtual CgResult solve_tangent(const Array<double>& u, const Array<double>& r,
                                 const Array<double>& step, double tolerance) = 0;

  /// Has the last word on an equilibrium, for flaws that `residual` does not see.
  virtual NewtonResult::Outcome judge(const Array<double>& /*u*/) {
    return NewtonResult::Outcome::converged;
  }

  /// The share of its loads that it bears.
  double load_factor = 1;
};

/// Inexact Newton with a line search that keeps to admissible states. It improves u in place, and
/// leaves its residual in r.
NewtonResult newton(const Device& device, NonlinearSystem& system, const Array<double>& u,
                    const Array<double>& r, double tolerance);

}  // namespace fieldgrad
