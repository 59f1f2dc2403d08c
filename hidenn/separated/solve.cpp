#include <fmt/format.h>

#include <cmath>

#include "hidenn/separated/estimate.hpp"
#include "hidenn/separated/modes.hpp"
#include "hidenn/separated/motion.hpp"
#include "hidenn/separated/relaxation.hpp"
#include "kernels/text.hpp"
#include "physics/settings.hpp"

namespace fieldgrad {
namespace separated {
namespace {

// Where a parameter moves an edge, its polynomials fall slowly, and those beyond the last hold
// more.
constexpr double beyond_tail = 3;
constexpr int usual_most_modes = 64;
// A mode that gains less than this share of the energy holds only rounding.
constexpr double negligible = 1e-15;
constexpr std::size_t modes_ahead = 6;
constexpr int most_moves = 8;

struct Attempt {
  std::unique_ptr<const System> system;
  Sum u{};
  int modes = 0, sweeps = 0;
  double mode_error = 0, parameter_error = 0;

  double error() const { return std::hypot(mode_error, parameter_error, system->accuracy.error); }
};

double potential(const System& system, const Sum& u) {
  return system.whole.form(u, u) / 2 - dot(system.load, u);
}

// It is zero but for one node of each parameter.
Sum at_node(const System& system, Sum sum, const Place& nodes) {
  for (int d = system.dimension(); d < sum.axes(); ++d) {
    MatrixXd& factor = sum.factors[d];
    factor.topRows(nodes.at(d)).setZero();
    factor.bottomRows(factor.rows() - 1 - nodes.at(d)).setZero();
  }
  return sum;
}

Sum at_middle(const System& system, const Sum& sum) {
  Place middle{};
  for (int d = 0; d < system.axes(); ++d) middle.at(d) = system.lines[d].size() / 2;
  return at_node(system, sum, middle);
}

// What errors are measured against: the energy of the gradient, which does not depend on where the
// temperature's scale starts. Uniform terms would add only rounding to it, and set its floor.
double size_of(const System& system, const Sum& u) {
  Sum varying = u;
  Sum rough = u;
  for (Index r = 0; r < u.terms(); ++r) {
    const auto is_uniform = [r](const MatrixXd& f) { return f.col(r).isConstant(f(0, r), 1e-14); };
    if (std::all_of(u.factors.begin(), u.factors.begin() + system.dimension(), is_uniform))
      varying.factors[0].col(r).setZero();
    for (Index n = 1; n < u.factors[0].rows(); n += 2) rough.factors[0](n, r) *= -1;
  }
  return std::max(system.stiffness.form(varying, varying),
                  1e-20 * system.stiffness.form(rough, rough));
}

// The worst over the parameters' values. Where the solution vanishes, rounding has no say.
double mode_error(const System& system, const ErrorEstimate& estimate, const Sum& u,
                  const std::vector<Sum>& next) {
  const VectorXd squared = estimate.squared(u, next);
  VectorXd sizes(squared.size());
  for (Index n = 0; n < sizes.size(); ++n)
    sizes[n] = size_of(system, at_node(system, u, estimate.points()[n]));
  if (squared.isZero(0)) return 0;
  return std::sqrt(squared.cwiseQuotient(sizes.cwiseMax(1e-12 * sizes.maxCoeff())).maxCoeff());
}

// What Chebyshev's points miss between them is taken to be as large as their highest polynomials.
double parameter_error(const System& system, const Sum& u, double size) {
  double sum = 0;
  for (int d = system.dimension(); d < u.axes(); ++d) {
    Sum tail = u;
    tail.factors[d] = system.lines[d].tail(u.factors[d]);
    sum += std::abs(system.whole.form(tail, tail));
  }
  return size > 0 ? std::sqrt(sum / size) : 0;
}

// Modes come in batches that grow with their number, since TD's sweeps cost its cube.
Attempt find_modes(const Problem& problem, const SeparatedOptions& options,
                   const std::vector<VectorXd>& nodes, Timings& timings) {
  Stopwatch watch;
  Attempt found{std::make_unique<System>(problem, options, nodes)};
  const System& system = *found.system;
  timings.model += watch.lap();
  const ErrorEstimate estimate(system);
  const int most = options.modes.value_or(usual_most_modes);
  const double aim = options.tolerance.value_or(options.modes ? 0 : usual_tolerance);
  double shown = 1;
  const auto activity = [&] {
    if (options.progress) options.progress({counted(found.modes, "mode"), found.sweeps, shown});
  };
  const auto improve = [&](Sum& u, Index first, double earned, double settled) {
    const Relaxed relaxed = relax(system, u, first, earned, settled, activity);
    found.sweeps += relaxed.sweeps;
    return relaxed.gain;
  };

  Sum& u = found.u = system.lift;
  double size = size_of(system, u);
  double earned = 0;
  for (int batch_end = 0;;) {
    Sum richer = u;
    add_mode(system, richer);
    const double gain = improve(richer, u.terms(), 0, options.settled);
    if (!std::isfinite(gain))
      throw ConvergenceError("the energy is past the range of numbers; use other units");
    if (size > 0) shown = std::sqrt(std::abs(gain) / size);
    const bool last = found.modes == most || gain <= negligible * size;
    // The next mode's gain is a lower bound on the squared error, and far cheaper than the
    // estimate.
    if (last || (found.modes == batch_end && gain <= aim * aim * size)) {
      size = size_of(system, u);
      std::vector<Sum> next{richer.from(u.terms())};
      for (Sum ahead = richer; next.size() < modes_ahead;) {
        const Index first = ahead.terms();
        add_mode(system, ahead);
        improve(ahead, first, 0, options.settled);
        next.push_back(ahead.from(first));
      }
      found.mode_error = mode_error(system, estimate, u, next);
      found.parameter_error = beyond_tail * parameter_error(system, u, size);
      // More modes do not help what is rough in a parameter.
      if (last || found.error() <= aim || found.mode_error < found.parameter_error / 4) break;
    }
    if (found.modes == batch_end) batch_end = std::min(most, batch_end + 1 + batch_end / 5);
    u = std::move(richer);
    earned += gain;
    if (++found.modes < batch_end) continue;
    if (options.method == Decomposition::td && found.modes > 1)
      improve(u, system.lift.terms(), earned, options.settled / (found.modes == most ? 10 : 1));
    earned = 0;
    size = size_of(system, u);
  }
  timings.solve += watch.lap();
  return found;
}

// A move is kept only if it lowers the energy, and so the error against the exact solution.
void move_nodes(Attempt& best, const Problem& problem, const SeparatedOptions& options,
                Timings& timings) {
  double energy = potential(*best.system, best.u);
  double gained = 0;
  double step = 1;
  for (int move = 0; move < most_moves && step > 0.2; ++move) {
    std::vector<VectorXd> nodes = balanced_nodes(*best.system, best.u);
    bool folded = false;
    for (std::size_t d = 0; d < nodes.size(); ++d) {
      const Line& line = best.system->lines[d];
      nodes[d] = line.nodes() + step * (nodes[d] - line.nodes());
      folded =
          folded || Line(nodes[d], options.basis, line.breaks(), least_points(true)).is_folded();
    }
    Attempt trial = folded ? Attempt{} : find_modes(problem, options, nodes, timings);
    const double gain = folded ? 0 : energy - potential(*trial.system, trial.u);
    trial.sweeps = best.sweeps += trial.sweeps;
    const double tolerance = options.tolerance.value_or(usual_tolerance);
    if (gain <= 0 || (best.error() <= tolerance && trial.error() > tolerance)) {
      step /= 2;
      continue;
    }
    best = std::move(trial);
    energy -= gain;
    gained += gain;
    if (gain < 1e-3 * gained) break;
  }
}

Sum uniform(const System& system, int component) {
  Sum sum;
  sum.add(system.ones(), component);
  return at_middle(system, sum);
}

template <class Figures>
void add_applied(const System& system, Figures& figures) {
  if (!system.law.solid) figures.applied_heat = dot(system.applied, uniform(system, 0));
  for (int c = 0; system.law.solid && c < system.dimension(); ++c)
    figures.applied_force.push_back(dot(system.applied, uniform(system, c)));
  figures.notes = system.accuracy.notes;
}

void add_figures(const System& system, const Sum& whole, SolveFigures& figures) {
  const Problem& problem = system.setting.problem;
  const Sum u = at_middle(system, whole);
  add_applied(system, figures);
  figures.strain_energy = system.stiffness.form(u, u) / 2;
  figures.potential_energy = potential(system, u);
  for (int fix = 0; fix < std::ssize(problem.fixes); ++fix) {
    std::vector<double> reaction;
    for (int c = 0; c < system.law.components(); ++c) {
      const Sum probe = at_middle(system, reaction_probe(system, fix, c));
      reaction.push_back(system.whole.form(probe, u) - dot(system.load, probe));
    }
    system.law.solid ? figures.reactions.push_back(reaction)
                     : figures.heat_flows.push_back(reaction[0]);
  }
  if (!system.law.solid) figures.convection_flows.resize(problem.loads.size());
  const Sum one = uniform(system, 0);
  for (const Exchange& exchange : system.exchanges)
    figures.convection_flows[exchange.load] +=
        dot(exchange.ambient, one) - exchange.matrix.form(one, u);
}

std::string shortfall(const Attempt& found, double tolerance) {
  return fmt::format("with {}, the estimated error is {:.2g}, above {:g}; {}",
                     counted(found.modes, "mode"), found.error(), tolerance,
                     found.parameter_error > found.mode_error
                         ? "the solution is not smooth enough in a parameter, so narrow its range"
                         : "allow more modes or a wider tolerance, or solve on the full grid");
}

}  // namespace
}  // namespace separated

SeparatedSolution solve_separated(const Problem& problem, const SeparatedOptions& options) {
  using namespace separated;
  SeparatedSolution solution;
  Attempt found = find_modes(problem, options, {}, solution.timings);
  if (options.move_nodes) {
    solution.unmoved_energy = potential(*found.system, at_middle(*found.system, found.u));
    move_nodes(found, problem, options, solution.timings);
  }
  const System& system = *found.system;
  solution.tolerance = options.tolerance.value_or(usual_tolerance);
  const bool converged = found.error() <= solution.tolerance;
  if (!converged && (options.tolerance || !options.modes))
    throw ConvergenceError(shortfall(found, solution.tolerance));

  add_figures(system, found.u, solution);
  if (!converged)
    solution.notes.push_back("Not converged: " + shortfall(found, solution.tolerance) + ".");
  solution.iterations = found.sweeps;
  solution.error = found.error();
  solution.mode_error = found.mode_error;
  solution.data_error = system.accuracy.error;
  solution.parameter_error = found.parameter_error;
  solution.model = SeparatedModel(
      std::make_shared<Modes>(Modes{problem.physics, system.setting.geometry.grid(), options.basis,
                                    options.move_nodes, options.parameters, system.lines, found.u,
                                    found.modes, system.material, found.error(), converged}));
  return solution;
}

SeparatedOutline check_separated(const Problem& problem, const SeparatedOptions& options) {
  using namespace separated;
  const System system(problem, options);
  SeparatedOutline outline;
  add_applied(system, outline);
  outline.grid = system.setting.geometry.grid();
  for (const Coefficient& part : system.material) outline.material_terms += part.field.terms();
  outline.load_terms = system.load.terms();
  const Index modes = options.modes.value_or(usual_most_modes);
  const Index columns = modes * system.law.components();
  const Index joint = options.method == Decomposition::td ? columns : system.law.components();
  double band = 0;
  for (int d = 0; d < system.axes(); ++d) {
    const Index size = system.lines[d].size();
    outline.unknowns += size * columns;
    // The residual and its copies, beside the largest of the axes' matrices.
    outline.bytes += 40.0 * static_cast<double>(size * modes * std::ssize(system.whole.terms));
    band = std::max(band, 8.0 * static_cast<double>(size * joint * joint *
                                                    (system.whole.matrices[d][0].reach() + 1)));
  }
  outline.bytes += band;
  return outline;
}

}  // namespace fieldgrad
