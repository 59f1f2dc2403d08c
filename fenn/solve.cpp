#include "fieldgrad/fenn/solve.hpp"

#include "fenn/apparent.hpp"
#include "fenn/large_deformation.hpp"
#include "fenn/models.hpp"
#include "fenn/preflight.hpp"
#include "fenn/supported_body.hpp"
#include "kernels/dot.hpp"
#include "physics/reactions.hpp"

namespace fieldgrad {
namespace {

template <class Result>
void describe(const Models& models, Result& result) {
  if (models.heat) result.applied_heat = models.heat->applied_load[0];
  if (models.solid) result.applied_force = models.solid->applied_load;
  result.notes = models.notes();
}

class Solver {
 public:
  Solver(const Problem& problem, const Device& device, const SolverOptions& options)
      : problem_(problem), device_(device), options_(options), models_(problem, device, options) {
    result_.timings.model = watch_.lap();
    describe(models_, result_);
    result_.unsupported_cells = models_.main().body.cells_left_out();
    result_.removed_motions = models_.main().free_motions.describe();
  }

  Solution run() {
    std::string failure;
    if (models_.heat) conduct();
    if (problem_.physics == Physics::neo_hookean) {
      failure = deform();
    } else if (models_.solid) {
      strain();
    }
    add_apparent_properties(problem_, models_.geometry.grid(), result_);
    static_cast<Fields&>(result_) = Fields(models_.geometry.grid(), solid_, heat_);
    if (!failure.empty()) throw LoadStepError(failure, std::move(result_));
    return std::move(result_);
  }

 private:
  // Returns the solution and its residual. The errors of coupled solves add, so each has a share.
  std::pair<Array<double>, Array<double>> solve_linear(SupportedBody& body,
                                                       const std::string& stage) {
    SolverOptions options = options_;
    if (models_.heat && models_.solid) options.tolerance /= 2;
    const Array<double> u = body.prescribed();
    result_.timings.setup += watch_.lap();
    const CgResult outcome = body.system().solve(
        u, options, stage,
        [&](const Array<double>& residual) { return body.reaction_error(residual); });
    body.model().free_motions.remove_from(device_, u);
    result_.iterations += outcome.iterations;
    result_.error += outcome.error;
    return {u, outcome.residual};
  }

  void conduct() {
    const VoxelModel& model = *models_.heat;
    SupportedBody body(device_, model);
    const auto [u, residual] = solve_linear(body, "heat");
    for (const std::vector<double>& flow : body.linear_reactions(residual))
      result_.heat_flows.push_back(flow[0]);
    heat_ = body.state(u);

    result_.strain_energy = body.system().stiffness_energy() / 2;
    result_.potential_energy =
        result_.strain_energy - body.work(u) - body.offset() * model.applied_load[0];
    result_.convection_flows.resize(problem_.loads.size());
    for (const Convected& surface : model.convection) add_convection(surface, u, body.offset());
    result_.timings.solve += watch_.lap();
  }

  void add_convection(const Convected& surface, const Array<double>& u, double offset) {
    const SparseRows& matrix = surface.matrix;
    const std::vector<double> on_rows = gather(device_, u, matrix.rows);
    const std::vector<double> on_columns = gather(device_, u, matrix.columns);
    double& flow = result_.convection_flows[surface.load];
    for (std::size_t row = 0; row < matrix.rows.size(); ++row) {
      for (Index k = matrix.starts[row]; k < matrix.starts[row + 1]; ++k) {
        const double loss = matrix.entries[k] * (on_columns[k] + offset);
        flow -= loss;
        result_.potential_energy += (on_rows[row] + offset) * loss / 2;
      }
    }
    const std::vector<double> warmed = gather(device_, u, surface.ambient.unknowns);
    for (std::size_t n = 0; n < warmed.size(); ++n) {
      flow += surface.ambient.values[n];
      result_.potential_energy -= (warmed[n] + offset) * surface.ambient.values[n];
    }
  }

  void strain() {
    Array<double> rise;
    if (heat_) {
      rise = Array<double>(device_, heat_->u.size());
      const double* t = heat_->u.data();
      for_each(
          device_, rise.size(),
          Combine{1, t, 0, t, heat_->field.offset - problem_.reference_temperature, rise.data()});
    }
    SupportedBody body(device_, *models_.solid, rise);
    const auto [u, residual] = solve_linear(body, "elasticity");
    result_.reactions = body.linear_reactions(residual);
    result_.reaction_moments = body.reaction_moments(residual);
    solid_ = body.state(u);
    result_.strain_energy = heat_ ? solid_->energy() : body.system().stiffness_energy() / 2;
    result_.potential_energy = result_.strain_energy - body.work(u);
    result_.timings.solve += watch_.lap();
  }

  std::string deform() {
    SupportedBody body(device_, *models_.solid);
    result_.timings.setup += watch_.lap();
    const VoxelModel& model = body.model();
    CurveRecorder curve(device_, model.supports, model.fixes, models_.geometry.nodes().count(),
                        model.gross_load);
    const auto read = [&](double reached, const Array<double>& u, const Array<double>& residual,
                          int iterations) {
      curve.add({.load_factor = reached,
                 .reactions = body.reactions(residual, reached),
                 .newton_iterations = iterations},
                residual, body.work(u));
      result_.reaction_moments = body.reaction_moments(residual, u);
    };
    const LoadPath deformed =
        follow_load_path(body.system(), model.free_motions, body.prescribed(), options_, read);
    curve.finish(deformed, result_);
    solid_ = body.state(deformed.u);
    solid_->large_deformation = true;
    result_.strain_energy = solid_->energy();
    result_.potential_energy =
        result_.strain_energy - result_.curve.back().load_factor * body.work(deformed.u);
    result_.timings.solve += watch_.lap();
    return deformed.failure;
  }

  const Problem& problem_;
  const Device& device_;
  const SolverOptions& options_;
  Stopwatch watch_;
  Models models_;
  Solution result_;
  std::shared_ptr<SolvedState> heat_, solid_;
};

}  // namespace

Solution solve(const Problem& problem, const Device& device, const SolverOptions& options) {
  return Solver(problem, device, options).run();
}

Outline check_solve(const Problem& problem, const Device& device, const SolverOptions& options) {
  const Models models(problem, device, options);
  Outline outline = outline_of(models.main().body, models.geometry.lattice(), models.bytes);
  describe(models, outline);
  outline.prescribed.resize(problem.fixes.size());
  for (const auto* model : {&models.heat, &models.solid}) {
    for (std::size_t c = 0; *model && c < (*model)->supports.size(); ++c) {
      for (const Prescribed& entry : (*model)->supports[c]) ++outline.prescribed[entry.fix];
    }
  }
  if (models.heat && models.solid) outline.unknowns += models.geometry.nodes().count();
  return outline;
}

}  // namespace fieldgrad
