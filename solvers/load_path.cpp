#include "solvers/load_path.hpp"

#include <fmt/format.h>

#include "kernels/loops.hpp"
#include "kernels/vector_ops.hpp"

namespace fieldgrad {
namespace {

constexpr double smallest_step = 1e-4;
constexpr int quick_newton = 5;

const char* describe(NewtonResult::Outcome outcome) {
  switch (outcome) {
    case NewtonResult::Outcome::inadmissible:
      return "an element turns inside out";
    case NewtonResult::Outcome::overlapping:
      return "the body passes through itself, as there is no contact";
    case NewtonResult::Outcome::unstable:
      return "the body loses its stability";
    default:
      return "Newton's method does not converge, as when elements collapse or the body buckles";
  }
}

}  // namespace

// Each step starts along the secant of the last.
LoadPath follow_load_path(const Device& device, NonlinearSystem& system, const Array<double>& slope,
                          int steps, double tolerance, const StepTaken& step_taken) {
  LoadPath result;
  result.u = Array<double>::zeros(device, slope.size());
  Array<double> trial(device, slope.size());
  const Array<double> residual(device, slope.size());
  const double largest_step = 1.0 / steps;
  for (double step = largest_step, reached = 0; reached < 1;) {
    system.load_factor = reached + step > 1 - 1e-9 ? 1 : reached + step;
    const double increment = system.load_factor - reached;
    for_each(device, trial.size(),
             Combine{1, result.u.data(), increment, slope.data(), 0, trial.data()});
    const NewtonResult outcome = newton(device, system, trial, residual, tolerance);
    result.iterations += outcome.linear_iterations;
    if (outcome.outcome != NewtonResult::Outcome::converged) {
      step = increment / 2;
      if (step >= std::min(smallest_step, largest_step / 8)) continue;
      result.failure = fmt::format(
          "no convergence beyond {:.4g}% of the load: even in a step of {:.2g}%, {}; lower the "
          "load, or use smaller cells",
          100 * reached, 100 * increment, describe(outcome.outcome));
      break;
    }
    for_each(
        device, slope.size(),
        Combine{1 / increment, trial.data(), -1 / increment, result.u.data(), 0, slope.data()});
    std::swap(result.u, trial);
    reached = system.load_factor;
    result.error = outcome.error;
    if (step_taken) step_taken(reached, result.u, residual, outcome.iterations);
    if (outcome.iterations <= quick_newton) step = std::min(2 * step, largest_step);
  }
  return result;
}

}  // namespace fieldgrad
