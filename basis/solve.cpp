#include <fmt/format.h>

#include "basis/line.hpp"
#include "basis/state.hpp"
#include "fenn/apparent.hpp"
#include "fenn/solved_state.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/fenn/check.hpp"
#include "fieldgrad/hidenn/convolution.hpp"
#include "kernels/tensor/view.hpp"
#include "model/notes.hpp"
#include "physics/reactions.hpp"
#include "physics/settings.hpp"

namespace fieldgrad {
namespace {

// Below this share of an axis's cells at full order, the user should know.
constexpr double telling_share = 0.9;

void add_note(const BasisNetwork& network, const Basis& basis, std::vector<std::string>& notes) {
  if (const std::optional locking = stretched_cells_note(network.grid());
      locking && basis.order > 1)
    std::erase(notes, *locking);
  for (int d = 0; d < network.grid().dimension(); ++d) {
    const std::vector<double> movable = network.movable(d).to_vector();
    const Index cells = network.grid().cells[d];
    Index full = 0;
    for (Index n = 1, last = 0; n <= cells; ++n) {
      if (movable[n] != 0) continue;
      full += n - last >= basis.order ? n - last : 0;
      last = n;
    }
    if (cells == 1 || static_cast<double>(full) >= telling_share * static_cast<double>(cells))
      continue;
    notes.push_back(
        fmt::format("Along {}, only {} of {} cells have order {}, as materials or supports change "
                    "too often. Linear elements on a finer grid may serve better.",
                    "xyz"[d], full, cells, basis.order));
    return;
  }
}

Fields fields_of(const BasisState& state) {
  const Body& body = state.body->model.body;
  const Geometry& geometry = body.geometry();
  const auto solved = std::make_shared<SolvedState>(state.body->device, body, geometry.lattice(),
                                                    body.arrays().on(state.body->device),
                                                    as_array(state.u.value()));
  std::vector<Var> parts;
  for (const std::vector<Var>& row : state.gradient())
    parts.insert(parts.end(), row.begin(), row.end());
  parts.push_back(
      sum(state.stiffness.constants * state.stiffness.work(state.u.value(), state.u.value()), 0) /
      (2 * geometry.lattice().cell_volume()));
  solved->centres = as_array(stack(parts).value());
  solved->field.centres = solved->centres.data();
  return state.stiffness.law.solid ? Fields(geometry.grid(), solved, nullptr)
                                   : Fields(geometry.grid(), nullptr, solved);
}

void add_figures(const BasisState& state, Solution& result) {
  const VoxelModel& model = state.body->model;
  const Var& u = state.u;
  const Var imbalance = state.imbalance(u);
  const std::vector<double> reactions = state.held().sum_by_fix(imbalance).value().to_vector();
  const Index components = u.shape()[0];
  const std::vector<double> applied =
      sum(reshape(state.integrated->applied, {components, u.size() / components}), 1)
          .value()
          .to_vector();
  result.strain_energy = result.state_of(Field::energy_density).energy();
  result.potential_energy = result.strain_energy - dot(u, state.loads).item();
  result.removed_motions = model.free_motions.describe();
  if (!state.stiffness.law.solid) {
    result.heat_flows = reactions;
    result.applied_heat = applied[0];
    result.convection_flows.resize(state.body->problem.loads.size());
    for (const BasisLoads::Cooled& surface : state.integrated->cooled) {
      const Var loss = surface.loss(u);
      result.convection_flows[surface.load] += sum(surface.ambient - loss).item();
      result.potential_energy += dot(u, loss).item() / 2;
    }
    return;
  }
  result.applied_force = applied;
  for (auto first = reactions.begin(); first != reactions.end(); first += components)
    result.reactions.emplace_back(first, first + components);
  const Lattice& lattice = model.body.geometry().lattice();
  result.reaction_moments = reaction_moments(
      u.device(), model.supports, model.fixes, as_array((-imbalance).value()), {},
      [&](Index node) -> Eigen::Vector3d {
        return lattice.spacing[0] * lever(lattice, {}, site_of(lattice.nodes, node));
      });
}

Solution solve_box(const Problem& problem, const Basis& basis, const Device& device,
                   const SolverOptions& options, bool is_strip) {
  Solution result;
  Stopwatch watch;
  SolverOptions watched = options;
  watched.progress = [&](const Progress& progress) {
    result.iterations = progress.iteration;
    result.error = progress.error;
    if (options.progress) options.progress(progress);
  };
  BasisNetwork network(problem, basis, device, watched, is_strip);
  result.timings.model = watch.lap();
  const Response response = network.solve();
  const auto& state =
      dynamic_cast<const BasisState&>(response.solid ? *response.solid : *response.heat);
  static_cast<Fields&>(result) = fields_of(state);
  add_figures(state, result);
  add_apparent_properties(problem, network.grid(), result);
  result.notes = state.body->model.notes;
  add_note(network, basis, result.notes);
  result.timings.solve = watch.lap();
  return result;
}

}  // namespace

Solution solve(const Problem& problem, const Basis& basis, const Device& device,
               const SolverOptions& options) {
  if (!is_line(problem)) return solve_box(problem, basis, device, options, false);
  Solution result = solve_box(strip_of(problem), basis, device, options, true);
  narrow(result, problem);
  return result;
}

Outline check_solve(const Problem& problem, const Basis& basis, const Device& device,
                    const SolverOptions& options) {
  const Problem boxed = is_line(problem) ? strip_of(problem) : problem;
  Outline outline = check_solve(boxed, device, options);
  add_note({boxed, basis, device, options, is_line(problem)}, basis, outline.notes);
  outline.prescribed.resize(problem.fixes.size());
  return outline;
}

}  // namespace fieldgrad
