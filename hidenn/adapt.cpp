// The reduced form of HiDeNN: the values are solved for exactly, and L-BFGS moves the positions.
#include "fieldgrad/hidenn/adapt.hpp"

#include <fmt/format.h>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "hidenn/measures.hpp"
#include "hidenn/motion_guards.hpp"
#include "hidenn/respond.hpp"
#include "kernels/tensor/view.hpp"
#include "kernels/text.hpp"
#include "physics/settings.hpp"
#include "solvers/descent.hpp"

namespace fieldgrad {
namespace {

// The barrier's weight, as a share of a cell's mean squared error at the start.
constexpr double barrier_share = 0.02;
// That of the penalty on taper, as a share of the whole.
constexpr double taper_share = 0.02;
// The error of quadrature may grow by this share of the squared error.
constexpr double slip_share = 0.01;
constexpr std::size_t window = 5;
// A relative error below this is the solver's, which moving nodes cannot lower.
constexpr double exact_already = 1e-7;
constexpr int equidistributions = 8;

void check(const Problem& problem, int dimension, const AdaptOptions& options) {
  if (problem.physics == Physics::thermoelasticity && !options.loss)
    throw InputError(problem.sources("physics"),
                     "adapt lowers one field's energy, and thermoelasticity has two; adapt for "
                     "heat or elasticity, and solve on that mesh");
  if (options.iterations < 1 || !(options.tolerance > 0 && options.tolerance < 1))
    throw InputError(problem.sources("optimizer"),
                     "iterations must be at least 1, and tolerance between 0 and 1");
  const Index components = problem.physics == Physics::heat ? 1 : dimension;
  if (!options.exact.empty() && std::ssize(options.exact) != components)
    throw InputError(problem.sources("exact"),
                     fmt::format("the exact solution has {} components, but needs {}",
                                 options.exact.size(), components));
  for (const Value& value : options.exact) {
    if (value.array() != nullptr)
      throw InputError(problem.sources("exact"), "the exact solution must be given as expressions");
    if (value.expression() != nullptr)
      Expression(*value.expression(), problem.sources("exact"), dimension, false).is_constant();
  }
}

class Adaptation {
 public:
  Adaptation(MeshNetwork& network, const AdaptOptions& options)
      : network_(network),
        options_(options),
        topology_(*network.body().topology),
        mobility_(mobility_of(network)),
        motions_(mobility_.map(network.body().device, topology_.dimension())),
        amounts_(zeros_like(network.positions(), {std::ssize(mobility_.directions)})) {}

  Adapted run() {
    Adapted result;
    for (Index node = 0; node < topology_.nodes(); ++node)
      result.movable_nodes += mobility_.count_at(node) > 0 ? 1 : 0;
    result.before = figures();
    most_slip_ = 1.5 * network_.body().quadrature_error(topology_.positions) +
                 slip_share * std::pow(result.before.estimated_error, 2) + 1e-12;
    result.history = {loss(amounts_).item()};
    const bool worthwhile = result.movable_nodes > 0 &&
                            (options_.loss || result.before.estimated_error > exact_already);
    if (worthwhile && topology_.dimension() == 1) equidistribute(result.history);
    result.converged = !worthwhile || descend(result.history);
    const double field = errors(amounts_).field + errors(amounts_).error;
    result.after = figures();
    // The fall in energy is exact, and the estimate is better on the first, smoother mesh.
    if (const double left =
            std::pow(result.before.estimated_error, 2) -
            2 * (result.before.potential_energy - result.after.potential_energy) / field;
        std::isfinite(left))
      result.after.estimated_error =
          std::clamp(std::sqrt(std::max(left, 0.0)), 0.7 * result.after.estimated_error,
                     result.after.estimated_error);
    result.solution = solution_of(network_, {{positions_key, positions(amounts_)}});
    add_new(result.solution.notes, mobility_.notes);
    if (slipped_)
      result.solution.notes.emplace_back(
          "Some moves were refused, since a sharp expression would have been integrated poorly. A "
          "finer mesh there would gain more.");
    if (result.movable_nodes == 0)
      result.solution.notes.emplace_back("No node can move without changing the problem.");
    if (!result.converged)
      result.solution.notes.emplace_back(
          "The budget of iterations is spent; raise [optimizer] iterations for a better mesh.");
    return result;
  }

  static Mobility mobility_of(const MeshNetwork& network) {
    return Mobility({network.solid.get(), network.heat.get()});
  }

 private:
  Var displacement(const Var& amounts) const {
    return reshape(motions_(amounts), network_.positions().shape());
  }
  Var positions(const Var& amounts) const { return network_.positions() + displacement(amounts); }

  // The optimiser asks again for one of the last two points that it tried.
  const Response& solved(const Tensor& amounts) {
    for (const auto& [known, response] : recent_) {
      if (known.storage() == amounts.storage()) return response;
    }
    const Response response = network_.solve({{positions_key, positions(amounts)}});
    if (recent_.size() == 2) recent_.pop_front();
    return recent_.emplace_back(amounts, response).second;
  }

  // At equilibrium the energy is stationary in the values, so its gradient needs no adjoint.
  Var loss(const Var& amounts) {
    const Var moved = positions(amounts);
    if (network_.body().quadrature_error(to_host_vectors(moved.value())) > most_slip_) {
      slipped_ = true;
      throw InputError("the nodes have moved to where an expression is integrated poorly");
    }
    if (!options_.loss)
      return network_.potential_energy(solved(amounts.value()).nodal_values(),
                                       {{positions_key, moved}});
    check_positions(network_.body(), {{positions_key, moved}});
    return options_.loss(network_, moved);
  }

  // Where the field is exact in a cell, they are the solver's error.
  const ErrorNorms& errors(const Tensor& amounts) {
    if (!errors_ || errors_->first.storage() != amounts.storage()) {
      errors_.emplace(amounts, ErrorNorms(main_state(solved(amounts))));
      laplacian_ = {};
      ErrorNorms& norms = errors_->second;
      const double least = std::max(exact_already * exact_already * norms.field, 1e-200) / 100;
      for (double& error : norms.of_cells) error += least / static_cast<double>(topology_.cells());
      norms.error += least;
    }
    return errors_->second;
  }

  MeshFigures figures() {
    const ErrorNorms estimate = errors(amounts_);
    const MeshState& state = main_state(solved(amounts_));
    MeshFigures found{
        state.rise ? NAN : state.potential_energy(state.u).item(),
        estimate.field > 0 ? std::sqrt(estimate.error / (estimate.field + estimate.error)) : 0,
        {},
        worst_quality(network_.body(), to_host_vectors(state.energy.positions.value()))};
    if (options_.exact.empty()) return found;
    const ErrorNorms exact(state, options_.exact);
    found.true_error = std::sqrt(exact.error / exact.field);
    return found;
  }

  // In 1D nodes cannot pass one another, so descent alone leaves too many of them in some features.
  void equidistribute(std::vector<double>& history) {
    Tensor trial = amounts_;
    double least = history.back();
    for (int n = 0; n < equidistributions; ++n) {
      const Positions placed = equidistributed(
          topology_, mobility_, to_host_vectors(positions(trial).value()), errors(trial).of_cells);
      trial = motions_
                  .transposed()(
                      row(to_tensor(trial.device(), placed, 1) - Var(network_.positions()), 0))
                  .value();
      std::string refusal;
      if (const Var reached = try_point(std::bind_front(&Adaptation::loss, this), trial, refusal);
          reached && reached.item() < least) {
        least = reached.item();
        amounts_ = trial;
      }
    }
    if (least < history.back()) history.push_back(least);
  }

  Tensor precondition(const Tensor& amounts, const Tensor& gradient) {
    const ErrorNorms& norms = errors(amounts);
    if (!laplacian_)
      laplacian_ = error_laplacian(topology_, mobility_,
                                   to_host_vectors(positions(amounts).value()), norms.of_cells);
    return laplacian_(gradient);
  }

  // Another loss is scaled so that it falls as steeply at the start as the energy would.
  double scale_of_loss() {
    if (!options_.loss) return 1;
    Tape tape;
    const Var amounts = tape.variable(amounts_);
    const Tensor gradient = tape.gradient(loss(amounts), amounts);
    const double slope = dot(gradient, precondition(amounts_, gradient)).item();
    return slope > 0 ? std::sqrt(0.1 * errors(amounts_).error / slope) : 1;
  }

  bool descend(std::vector<double>& history) {
    const double scale = scale_of_loss();
    const double weight =
        barrier_share * errors(amounts_).error / static_cast<double>(topology_.cells());
    const double taper_weight = taper_share * errors(amounts_).error;
    const auto limit = [&](const Tensor& amounts, const Tensor& along) {
      return safe_length(topology_, to_host_vectors(positions(amounts).value()),
                         to_host_vectors(displacement(along).value()));
    };
    Lbfgs optimiser(amounts_, {.preconditioner = std::bind_front(&Adaptation::precondition, this),
                               .step_limit = limit});
    std::map<double, double> losses;  // By the whole objective.
    const auto objective = [&](const Var& amounts) {
      const Var own = loss(amounts);
      const Var moved = positions(amounts);
      Var whole = scale * own + weight * distortion_barrier(topology_, moved) +
                  taper_weight * taper_penalty(topology_, moved);
      if (std::isfinite(whole.item())) losses[whole.item()] = own.item();
      return whole;
    };
    std::vector<double> reached;
    while (std::ssize(history) <= options_.iterations) {
      if (!optimiser.step(objective)) return true;
      amounts_ = optimiser.x();
      reached.push_back(optimiser.loss());
      history.push_back(losses.at(optimiser.loss()));
      if (options_.progress)
        options_.progress(static_cast<int>(history.size()) - 1, history.back());
      if (reached.size() > window && reached[reached.size() - 1 - window] - reached.back() <=
                                         options_.tolerance * errors(amounts_).error)
        return true;
    }
    return false;
  }

  MeshNetwork& network_;
  const AdaptOptions& options_;
  const Topology& topology_;
  Mobility mobility_;
  SparseMap motions_;
  Tensor amounts_;  // Along each direction in which a node may move.
  double most_slip_ = 0;
  bool slipped_ = false;
  std::deque<std::pair<Tensor, Response>> recent_;
  std::optional<std::pair<Tensor, ErrorNorms>> errors_;
  std::function<Tensor(const Tensor&)> laplacian_;  // For the same amounts.
};

}  // namespace

Adapted adapt(const Mesh& mesh, const Problem& problem, const Device& device,
              const AdaptOptions& options) {
  Stopwatch watch;
  SolverOptions solver = options.solver;
  solver.gauss_points = 3;  // With two, nodes find energies far below the exact one.
  MeshNetwork network(mesh, problem, device, solver);
  check(problem, mesh.dimension(), options);
  Adaptation adaptation(network, options);
  const double modelling = watch.lap();
  Adapted result = adaptation.run();
  result.solution.timings = {.model = modelling, .solve = watch.lap()};
  return result;
}

Outline check_adapt(const Mesh& mesh, const Problem& problem, const Device& device,
                    const AdaptOptions& options) {
  Outline outline = check_solve(mesh, problem, device, options.solver);
  check(problem, mesh.dimension(), options);
  return outline;
}

std::pair<SparseMap, Index> allowed_motions(const MeshNetwork& network) {
  const Mobility mobility = Adaptation::mobility_of(network);
  return {mobility.map(network.body().device, network.body().topology->dimension()),
          std::ssize(mobility.directions)};
}

}  // namespace fieldgrad
