#include "fieldgrad/hidenn/solve.hpp"

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "hidenn/respond.hpp"
#include "hidenn/solver.hpp"
#include "kernels/tensor/extremes.hpp"
#include "kernels/tensor/view.hpp"
#include "kernels/text.hpp"
#include "physics/reactions.hpp"
#include "physics/settings.hpp"

namespace fieldgrad {
namespace {

constexpr double noticeable = 2e-3;
// The share of their size by which reactions may miss the loads, and the tolerance to try then.
constexpr double tolerable_imbalance = 1e-4, closer_tolerance = 1e-11;
// About what a solve holds, from the peaks of large ones.
constexpr double bytes_per_corner = 50, bytes_per_unknown = 450;

Matrix rows_of(const Var& table) {
  Matrix rows;
  for (Index n = 0; n < table.shape()[0]; ++n) rows.push_back(row(table, n).value().to_vector());
  return rows;
}

double work_of(const Var& loads, const Var& u) {
  return loads ? dot(loads.value(), u.value()).item() : 0;
}

template <class Result>
void describe_loads(const MeshState& state, Result& result) {
  const std::vector<double> sums = state.applied ? sum(state.applied.value(), 1).value().to_vector()
                                                 : std::vector<double>(state.body->shape[0]);
  if (state.energy.law.solid) result.applied_force = sums;
  if (!state.energy.law.solid) result.applied_heat = sums[0];
  add_new(result.notes, state.body->model.notes);
}

struct Equilibrium {
  Equilibrium(const MeshState& state, Accuracy accuracy)
      : u(solve(state, accuracy)), imbalance(state.imbalance(u)) {}

  Var u, imbalance;
};

// By what share the reactions miss the loads. Where both vanish, it is a share of the forces that
// the field's values would cause in the softest material.
double share_missed(const MeshState& state, const Equilibrium& found) {
  const MeshBody& body = *state.body;
  const Var reactions = state.held().sum_by_fix(found.imbalance);
  const double size =
      sum(abs(reactions)).item() + (state.applied ? sum(abs(state.applied)).item() : 0) +
      state.medium.moduli.least * extremes_of(found.u.value()).size() * body.problem.thickness *
          std::pow(body.model.size, body.topology->dimension() - 2);
  return size > 0 ? sum(abs(sum(found.imbalance, 1) - sum(reactions, 0))).item() / size : 0;
}

// In a stiff material at a support, an error that the field does not show can be a large reaction.
Equilibrium solve_in_balance(const MeshState& state) {
  MeshBody& body = *state.body;
  Equilibrium found(state, {});
  const double allowed = std::max(tolerable_imbalance, 10 * body.options.tolerance);
  if (body.problem.fixes.empty() || share_missed(state, found) <= allowed) return found;
  const int iterations = body.iterations;
  found = {state, {.solution = std::min(closer_tolerance, body.options.tolerance)}};
  body.iterations += iterations;
  const double missed = share_missed(state, found);
  if (missed <= allowed) return found;
  throw ConvergenceError(fmt::format(
      "no convergence: the reactions miss the loads by {:.2g} of their size, and rounding errors "
      "keep that from falling further; lower the contrast of the materials, which is {:.2g}",
      missed, state.medium.moduli.contrast()));
}

// Solves each field, and keeps its figures.
class Solver {
 public:
  Var operator()(const MeshState& state) {
    describe_loads(state, result);
    if (state.energy.large) return deform(state);
    const auto [u, imbalance] = solve_in_balance(state);
    result.iterations += state.body->iterations;
    result.error += state.body->error;
    if (state.energy.law.solid) {
      read_reactions(state, -imbalance, {});
    } else {
      result.heat_flows = state.held().sum_by_fix(imbalance).value().to_vector();
      result.convection_flows.resize(state.body->problem.loads.size());
      for (const auto& [load, region, conductance, ambient] : state.convection)
        result.convection_flows[load] =
            sum(conductance * (ambient - region->at_points(row(u, 0)))).item();
    }
    return u;
  }

  MeshSolution result;
  std::string failure;

 private:
  void read_reactions(const MeshState& state, const Var& residual, const Array<double>& moved) {
    const MeshBody& body = *state.body;
    const Positions positions = to_host_vectors(state.energy.positions.value());
    result.reactions = rows_of(state.held().sum_by_fix(-residual));
    result.reaction_moments = reaction_moments(
        body.device, body.model.supports, body.problem.fixes.size(), as_array(residual.value()),
        moved, [&](Index node) { return positions[node]; });
  }

  Var deform(const MeshState& state) {
    const MeshBody& body = *state.body;
    CurveRecorder curve(body.device, body.model.supports, body.problem.fixes.size(), body.shape[1],
                        state.applied ? sum(abs(state.applied)).item() : 0);
    const auto read = [&](double reached, const Array<double>& u, const Array<double>& residual,
                          int iterations) {
      read_reactions(state, as_tensor(body.device, residual, body.shape), u);
      curve.add(
          {.load_factor = reached, .reactions = result.reactions, .newton_iterations = iterations},
          residual, work_of(state.applied, as_tensor(body.device, u, body.shape)));
    };
    LoadPath path;
    Var u = solve(state, {}, read, &path);
    curve.finish(path, result);
    failure = path.failure;
    return u;
  }
};

}  // namespace

MeshSolution solution_of(MeshNetwork& network, const Inputs& given) {
  Stopwatch watch;
  Inputs inputs = given;
  for (auto& [key, value] : inputs) value = value.value();
  check_positions(network.body(), inputs);
  Solver solver;
  const Response response = respond(network, inputs, std::ref(solver));
  MeshSolution& result = solver.result;
  static_cast<MeshFields&>(result) = network.fields(response);
  result.unsupported_cells = network.body().model.composition.cells_left_out();
  if (const double error = network.body().quadrature_error(
          to_host_vectors(main_state(response).energy.positions.value()));
      error > noticeable)
    result.notes.push_back(
        fmt::format("An expression changes too sharply for this mesh, so its integral may be "
                    "{:.2g}% off; refine the mesh there, or give the region a group.",
                    100 * error));
  result.removed_motions = network.body().model.removed_motions;

  const MeshState& state = main_state(response);
  if (state.rise) {
    for (const Statistics& group : result.statistics()) result.strain_energy += group.strain_energy;
  } else {
    result.strain_energy = state.energy(state.u).item();
  }
  const double share = result.curve.empty() ? 1 : result.curve.back().load_factor;
  result.potential_energy = state.energy.law.solid
                                ? result.strain_energy - share * work_of(state.applied, state.u)
                                : state.potential_energy(state.u).item();
  result.timings.solve = watch.lap();
  if (!solver.failure.empty())
    throw UnfinishedLoad<MeshSolution>(solver.failure, std::move(result));
  return std::move(result);
}

MeshSolution solve(const Mesh& mesh, const Problem& problem, const Device& device,
                   const SolverOptions& options) {
  Stopwatch watch;
  MeshNetwork network(mesh, problem, device, options);
  const double modelling = watch.lap();
  MeshSolution result = solution_of(network);
  result.timings.model = modelling;
  return result;
}

Outline check_solve(const Mesh& mesh, const Problem& problem, const Device& device,
                    const SolverOptions& options) {
  MeshNetwork network(mesh, problem, device, options);
  Outline outline;
  outline.prescribed.resize(problem.fixes.size());
  respond(network, {}, [&](const MeshState& state) {
    check_balance(state);
    describe_loads(state, outline);
    const MeshModel& model = state.body->model;
    outline.unknowns += state.body->shape[0] * std::ranges::count(model.surface.touches, true);
    for (const std::vector<Prescribed>& entries : model.supports) {
      for (const Prescribed& entry : entries) ++outline.prescribed[entry.fix];
    }
    return zeros_like(state.body->positions, state.body->shape);
  });
  outline.bytes = bytes_per_unknown * static_cast<double>(outline.unknowns);
  for (const ElementBlock& block : mesh.blocks)
    outline.bytes += bytes_per_corner * static_cast<double>(block.corners.size());
  for (const Phase& phase : network.body().model.composition.phases())
    outline.regions.push_back({phase.label, phase.material, phase.cells});
  return outline;
}

}  // namespace fieldgrad
