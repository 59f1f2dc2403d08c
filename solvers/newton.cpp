#include "solvers/newton.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/dot.hpp"
#include "kernels/loops.hpp"
#include "kernels/vector_ops.hpp"

namespace fieldgrad {
namespace {

constexpr int most_iterations = 30;
constexpr int most_halvings = 8;
// The tangent is in float, so a tighter solve would gain nothing.
constexpr double tightest_solve = 1e-4;
constexpr double loosest_solve = 0.05;
// A step overshoots if the energy rises at its end nearly as steeply as it fell at its start. One
// such step is let pass, since a straight step along a rotation always stretches a slender body,
// and the next takes that back. The second in a row is cut.
constexpr double overshoot = 0.8;

}  // namespace

NewtonResult newton(const Device& device, NonlinearSystem& system, const Array<double>& u,
                    const Array<double>& r, double tolerance) {
  using Outcome = NewtonResult::Outcome;
  NewtonResult result;
  const auto end = [&](Outcome outcome) {
    result.outcome = outcome;
    // Callers may settle for a small error, so a flawed state must not claim one.
    if (outcome == Outcome::converged) {
      result.outcome = system.judge(u);
      if (result.outcome != outcome) result.error = INFINITY;
    }
    return result;
  };
  const Array<double> step(device, u.size());
  double energy = system.residual(u, r);
  if (std::isnan(energy)) return end(Outcome::inadmissible);

  bool overshot = false;
  double last_size = 0;
  double forcing = loosest_solve / 5;
  while (result.iterations++ < most_iterations) {
    // Where the tangent is not positive the solve stops early, with a step that still goes
    // downhill.
    const CgResult linear = system.solve_tangent(u, r, step, forcing);
    result.linear_iterations += linear.iterations;
    const double slope = dot(device, step, r);
    if (linear.converged && linear.iterations == 0) return end(Outcome::converged);
    if (!(slope > 0))
      return end(linear.converged && result.error <= tolerance ? Outcome::converged
                                                               : Outcome::unstable);

    // A body that merely moves has no energy to compare with, but it has a displacement.
    const double in_length = std::sqrt(dot(device, step, step) / dot(device, u, u));
    const double size =
        std::max(in_length, std::min(std::sqrt(slope / std::abs(energy)), 1e4 * in_length));
    double length = 1;
    for (int halvings = 0;; ++halvings, length /= 2) {
      for_each(device, u.size(),
               Combine{1, u.data(), halvings == 0 ? 1 : -length, step.data(), 0, u.data()});
      energy = system.residual(u, r);
      if (!std::isnan(energy)) {
        // Below the tolerance, the slopes may be all rounding.
        const bool overshoots = size > tolerance && dot(device, step, r) < -overshoot * slope;
        if (!overshoots || !overshot) {
          overshot = overshoots;
          break;
        }
      }
      if (halvings == most_halvings)
        return end(std::isnan(energy) ? Outcome::inadmissible : Outcome::slow);
    }

    // What is left is the step times the rate of convergence, or the error of the linear solve.
    const double rate = last_size > 0 && length == 1 ? std::min(size / last_size, 0.5) : 0.5;
    result.error = size * std::max(rate / (1 - rate), linear.error);
    if (linear.converged && result.error <= tolerance) return end(Outcome::converged);
    last_size = length == 1 ? size : 0;
    forcing =
        std::clamp(std::max(size, 0.3 * tolerance / (size * size)), tightest_solve, loosest_solve);
  }
  return end(Outcome::slow);
}

}  // namespace fieldgrad
