#include "fenn/large_deformation.hpp"

#include <fmt/format.h>

#include <numeric>

#include "kernels/loops.hpp"
#include "kernels/vector_ops.hpp"
#include "kernels/voxel/operators.hpp"
#include "model/tensors.hpp"
#include "solvers/newton.hpp"

namespace fieldgrad {
namespace {

constexpr double smallest_step = 1e-4;
constexpr int quick_newton = 5;

int constants_per_cell(int dimension) {
  return LawKind{.dimension = dimension, .corotated = true}.constants();
}

// The tangent works in float, in the units of the multigrid: lengths in cells, and forces such
// that the stiffness is near 1. A step and its loads are therefore scaled on the way in and out.
class Tangent final : public LinearSystem {
 public:
  Tangent(VoxelSystem& system, double modulus)
      : system_(system),
        modulus_(modulus),
        device_(system.device()),
        state_(device_, system.medium().unknowns()),
        narrowed_(device_, state_.size()),
        cells_(device_, constants_per_cell(system.medium().lattice.dimension) *
                            system.medium().lattice.cells.count()),
        corotated_(device_, cells_.size()),
        sum_(device_, 1) {}

  void linearise(const Array<double>& u, const Array<double>& loads) {
    for_each(device_, u.size(),
             Narrow{u.data(), 1 / system_.medium().lattice.spacing[0], state_.data()});
    linearise_cells(device_, system_.medium(), modulus_, u.data(), cells_.data(),
                    corotated_.data());
    system_.multigrid().turn(corotated_);
    loads_ = loads;
    size_ = 0;
  }

  double multiply(const float* p, double* q) override {
    tangent_product(device_, system_.multigrid().finest().lattice, cells_.data(), state_.data(), p,
                    q, sum_.data());
    return sum_.to_vector().front();
  }

  Balance residual(const double* u, double* r, const double* expected) override {
    const auto settle = [&](double factor) {
      return settle_residual(device_, system_.medium().law.components(),
                             system_.multigrid().diagonal(), loads_.data(), factor, u, r, expected);
    };
    double energy = 0;
    if (size_ == 0) {  // The first call, with a step of zero.
      device_.backend().zero(r, loads_.bytes());
      size_ = std::max(settle(1).residual, 1e-300);
      device_.backend().zero(r, loads_.bytes());
    } else {
      for_each(device_, state_.size(), Narrow{u, 1, narrowed_.data()});
      energy = multiply(narrowed_.data(), r);
    }
    Balance balance = settle(1 / size_);
    balance.energy = energy;
    // Float's rounding would count as drift, and Newton's next residual is the true check.
    balance.drift = 0;
    return balance;
  }

  bool energy_falls() const override { return false; }

  /// What the solution must be multiplied by.
  double scale() const { return size_ / system_.multigrid().unit(); }

 private:
  VoxelSystem& system_;
  double modulus_;
  const Device& device_;
  Array<float> state_, narrowed_, cells_, corotated_;
  Array<double> loads_, sum_;
  double size_ = 0;
};

class NeoHookeanBody final : public NonlinearSystem {
 public:
  NeoHookeanBody(SupportedBody& body, const SolverOptions& options)
      : body_(body),
        device_(body.system().device()),
        options_(options),
        tangent_(body.system(), body.model().body.modulus()),
        sum_(device_, 1) {}

  double residual(const Array<double>& u, const Array<double>& r) override {
    internal_forces(device_, body_.system().medium(), u.data(), r.data(), sum_.data());
    body_.system().settle(u.data(), r.data(), r.data(), load_factor);
    return sum_.to_vector().front();
  }

  CgResult solve_tangent(const Array<double>& u, const Array<double>& r, const Array<double>& step,
                         double tolerance) override {
    tangent_.linearise(u, r);
    step.zero();
    CgOptions settings{.tolerance = tolerance,
                       .euclidean = false,
                       .iterations = options_.iterations,
                       .hidden_eigenvalue = 1 / body_.model().body.contrast()};
    if (options_.progress) {
      settings.progress = [&](int iteration, double error) {
        options_.progress({fmt::format("load {:.3g}%", 100 * load_factor), iteration, error});
      };
    }
    CgResult result =
        conjugate_gradient(device_, tangent_, body_.system().multigrid(), step, settings);
    result.residual = {};
    for_each(device_, step.size(),
             Combine{tangent_.scale(), step.data(), 0, step.data(), 0, step.data()});
    body_.model().free_motions.remove_from(device_, step);
    return result;
  }

  double load_factor = 0;

 private:
  SupportedBody& body_;
  const Device& device_;
  const SolverOptions& options_;
  Tangent tangent_;
  Array<double> sum_;
};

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

Deformed solve_large_deformation(SupportedBody& body, const SolverOptions& options) {
  const Device& device = body.system().device();
  // The path's slope: at first the linear solution, then the secant of the last step.
  const Array<double> slope = body.prescribed();
  SolverOptions rough = options;
  rough.tolerance = 1e-2;
  Deformed result;
  result.iterations = body.system().solve(slope, rough, "linear estimate").iterations;
  body.model().free_motions.remove_from(device, slope);
  result.u = Array<double>::zeros(device, slope.size());
  result.curve.push_back(
      {.reactions =
           Matrix(body.model().fixes, std::vector<double>(body.model().body.components()))});

  NeoHookeanBody system(body, options);
  const Gauge gauge(body);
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
    result.curve.push_back({.load_factor = reached,
                            .reactions = body.reactions(residual, reached),
                            .newton_iterations = outcome.iterations});
    gauge.read(result.u, residual, result.curve.back());
    result.moments = body.reaction_moments(residual, result.u);
    if (outcome.iterations <= quick_newton) step = std::min(2 * step, largest_step);
  }
  return result;
}

}  // namespace fieldgrad
