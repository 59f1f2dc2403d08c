#include "fenn/large_deformation.hpp"

#include <fmt/format.h>

#include <numeric>

#include "fenn/neo_hookean_body.hpp"
#include "kernels/loops.hpp"
#include "kernels/vector_ops.hpp"
#include "model/tensors.hpp"

namespace fieldgrad {
namespace {

constexpr double smallest_step = 1e-4;
constexpr int quick_newton = 5;

// Which force and displacement the curve shows: a pair whose product is work.
class Gauge {
 public:
  explicit Gauge(const SupportedBody& body) : body_(body) {
    const VoxelModel& model = body.model();
    std::vector<double> squares(model.fixes);
    for (const std::vector<Prescribed>& entries : model.supports) {
      std::vector<double> counts(model.fixes);
      for (const Prescribed& entry : entries) ++counts[entry.fix];
      for (const Prescribed& entry : entries)
        squares[entry.fix] += entry.value * entry.value / counts[entry.fix];
    }
    if (squares.empty()) return;
    const auto fix = std::ranges::max_element(squares) - squares.begin();
    travel_ = std::sqrt(squares[fix]);
    for (int c = 0; c < model.body.components(); ++c) {
      for (const Prescribed& entry : model.supports[c]) {
        if (entry.fix != fix || entry.value == 0) continue;
        motion_.unknowns.push_back(c * model.body.geometry().nodes().count() + entry.node);
        motion_.values.push_back(entry.value);
      }
    }
  }

  void read(const Array<double>& u, const Array<double>& residual, LoadStep& step) const {
    if (travel_ > 0) {
      const std::vector<double> forces =
          gather(body_.system().device(), residual, motion_.unknowns);
      step.displacement = step.load_factor * travel_;
      step.force =
          -std::inner_product(forces.begin(), forces.end(), motion_.values.begin(), 0.0) / travel_;
    } else if (const double gross = body_.model().gross_load; gross > 0) {
      step.force = step.load_factor * gross;
      step.displacement = body_.work(u) / gross;
    }
  }

 private:
  const SupportedBody& body_;
  double travel_ = 0;
  SparseVector motion_;
};

const char* describe(NewtonResult::Outcome outcome) {
  switch (outcome) {
    case NewtonResult::Outcome::inadmissible:
      return "an element turns inside out";
    case NewtonResult::Outcome::unstable:
      return "the body loses its stability";
    default:
      return "Newton's method does not converge, as when elements collapse or the body buckles";
  }
}

}  // namespace

void check_large_deformation(const Problem& problem, const Geometry& geometry) {
  if (geometry.dimension() == 2 && problem.plane == Plane::stress) {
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

LoadPath follow_load_path(VoxelSystem& linear, const FreeMotions& free_motions,
                          const Array<double>& prescribed, const SolverOptions& options,
                          const StepTaken& step_taken) {
  const Device& device = linear.device();
  // The path's slope: at first the linear solution, then the secant of the last step.
  const Array<double>& slope = prescribed;
  SolverOptions rough = options;
  rough.tolerance = 1e-2;
  LoadPath result;
  result.iterations = linear.solve(slope, rough, "linear estimate").iterations;
  free_motions.remove_from(device, slope);
  result.u = Array<double>::zeros(device, slope.size());

  NeoHookeanBody system(linear, free_motions, options);
  Array<double> trial(device, slope.size());
  const Array<double> residual(device, slope.size());
  const double largest_step = 1.0 / options.steps;
  for (double step = largest_step, reached = 0; reached < 1;) {
    system.load_factor = reached + step > 1 - 1e-9 ? 1 : reached + step;
    const double increment = system.load_factor - reached;
    for_each(device, trial.size(),
             Combine{1, result.u.data(), increment, slope.data(), 0, trial.data()});
    const NewtonResult outcome = newton(device, system, trial, residual, options.tolerance);
    result.iterations += outcome.linear_iterations;
    if (outcome.outcome != NewtonResult::Outcome::converged) {
      step = increment / 2;
      if (step >= std::min(smallest_step, largest_step / 8)) continue;
      result.failure = fmt::format(
          "no convergence beyond {:.4g}% of the load: even in a step of {:.2g}%, {}; lower the "
          "load, or refine the grid",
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

Deformed solve_large_deformation(SupportedBody& body, const SolverOptions& options) {
  const VoxelModel& model = body.model();
  const Gauge gauge(body);
  Deformed result;
  result.curve.push_back(
      {.reactions = Matrix(model.fixes, std::vector<double>(model.body.components()))});
  const auto read = [&](double reached, const Array<double>& u, const Array<double>& residual,
                        int iterations) {
    result.curve.push_back({.load_factor = reached,
                            .reactions = body.reactions(residual, reached),
                            .newton_iterations = iterations});
    gauge.read(u, residual, result.curve.back());
    result.moments = body.reaction_moments(residual, u);
  };
  static_cast<LoadPath&>(result) =
      follow_load_path(body.system(), model.free_motions, body.prescribed(), options, read);
  return result;
}

}  // namespace fieldgrad
