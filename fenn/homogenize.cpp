#include "fieldgrad/fenn/homogenize.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "fenn/effective_properties.hpp"
#include "fenn/preflight.hpp"
#include "fenn/solved_state.hpp"
#include "fenn/voxel_system.hpp"
#include "kernels/dot.hpp"
#include "kernels/loops.hpp"
#include "kernels/sharing.hpp"
#include "kernels/text.hpp"
#include "kernels/vector_ops.hpp"
#include "kernels/voxel/operators.hpp"
#include "model/tensors.hpp"
#include "model/unit_cell.hpp"

namespace fieldgrad {
namespace {

using Eigen::MatrixXd;

// An effective energy is the small difference of large ones, and known to about this share of them.
constexpr double energy_rounding = 1e-15;
// Below this share of the softest phase's stiffness, times the solid fraction, a mode is a
// mechanism.
constexpr double mechanism_share = 1e-10;

// A unit strain ij, a unit gradient along i = j, or one degree at no mean strain.
struct LoadCase {
  std::string name;
  int row;  // In the matrix of energies.
  int i = -1, j = -1;
  double gradient[3][3] = {};

  bool is_thermal() const { return i < 0; }
};

std::vector<LoadCase> all_cases(const Problem& problem, int dimension) {
  const bool solid = problem.physics != Physics::heat;
  std::vector<LoadCase> cases(solid ? triangle(dimension) : dimension);
  for (int i = 0; i < dimension; ++i) {
    for (int j = i; j < (solid ? dimension : i + 1); ++j) {
      const int row = voigt(dimension, i, j);
      LoadCase& load =
          cases[row] = {solid ? std::string{"xyz"[i], "xyz"[j]} : std::string{"xyz"[i]}, row, i, j};
      if (solid) load.gradient[j][i] = i == j ? 1 : 0.5;
      load.gradient[solid ? i : 0][j] = i == j ? 1 : 0.5;
    }
  }
  if (problem.physics == Physics::thermoelasticity)
    cases.push_back({"thermal", triangle(dimension)});
  return cases;
}

std::vector<LoadCase> chosen_cases(const Problem& problem, int dimension,
                                   const std::vector<std::string>& names) {
  std::vector<LoadCase> cases = all_cases(problem, dimension);
  std::vector<std::string> known(cases.size());
  std::ranges::transform(cases, known.begin(), &LoadCase::name);
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) > 0) continue;
    throw InputError(problem.sources("cases"),
                     fmt::format("\"{}\" is no load case of this problem; it has {}", name,
                                 fmt::join(known, ", ")));
  }
  std::erase_if(cases, [&](const LoadCase& load) {
    return !names.empty() && std::ranges::count(names, load.name) == 0;
  });
  return cases;
}

// Everything that is checked or found before the device is used.
struct Plan {
  Plan(const Problem& problem, const Device& device, const HomogenizeOptions& options)
      : geometry(problem) {
    check_options(options.solver, problem.sources);
    if (problem.physics == Physics::neo_hookean) {
      throw InputError(problem.sources("physics"),
                       "homogenize is for linear materials; use physics = \"elasticity\"");
    }
    if (!problem.fixes.empty() || !problem.loads.empty()) {
      throw InputError(problem.sources(problem.fixes.empty() ? "load" : "fix"),
                       "homogenize applies its own supports and loads; remove every [[fix]] and "
                       "[[load]], or use task = \"solve\"");
    }
    cases = chosen_cases(problem, geometry.dimension(), options.cases);
    // A load in double, and each earlier solution in float.
    bytes = require_memory(problem, geometry, device,
                           sizeof(double) + sizeof(float) * static_cast<double>(cases.size() - 1));
    Body body(problem, geometry, problem.physics != Physics::heat, device.host());
    stated = mean_tensors(body);
    porosity =
        1 - static_cast<double>(body.solid_cells()) / static_cast<double>(geometry.cells().count());
    cell.emplace(std::move(body), options.boundary == Boundary::periodic);

    notes = cell->body().notes();
    if (const Index count = cell->body().cells_left_out(); count > 0) {
      notes.push_back(
          fmt::format("Left out: {} that no chain of shared nodes {}.", counted(count, "cell"),
                      options.boundary == Boundary::periodic ? "carries across the period"
                                                             : "joins to a side"));
    }
    for (const LoadCase& load : cases) {
      if (is_resisted(load) || load.is_thermal()) continue;
      notes.push_back(fmt::format(
          "Row and column {} are zero, because no connected path of material crosses the sample "
          "along {}.",
          load.name,
          load.i == load.j ? std::string{"xyz"[load.i]}
                           : fmt::format("both {} and {}", "xyz"[load.i], "xyz"[load.j])));
    }
  }

  bool is_resisted(const LoadCase& load) const {
    return load.is_thermal() ? cell->body().solid_cells() > 0 : cell->resists(load.i, load.j);
  }

  Geometry geometry;
  std::vector<LoadCase> cases;
  double bytes = 0;
  MeanTensors stated;  // Before any cell is left out.
  double porosity = 0;
  std::optional<UnitCell> cell;
  std::vector<std::string> notes;
};

// Solves load cases on one set-up, and finds the energy product of each pair of them:
//   G_ij = G0_ij - f_i . u_j - u_i . r_j,  with r = f - K u.
// It is stationary in both fields, so its error is the product of theirs. The last term is small,
// and so the earlier solutions are kept in float.
class CellProblems {
 public:
  CellProblems(const Device& device, const Plan& plan, const HomogenizeOptions& options)
      : device_(device),
        plan_(plan),
        options_(options),
        cell_(*plan.cell),
        system_(device, cell_.body(), cell_.lattice(), cell_.supports()),
        volume_(cell_.lattice().cell_volume() *
                static_cast<double>(cell_.lattice().cells.count())) {
    const MeanTensors means =
        cell_.body().cells_left_out() > 0 ? mean_tensors(cell_.body()) : plan.stated;
    const Index size = means.stiffness.rows();
    uniform_.resize(size + 1, size + 1);
    uniform_ << means.stiffness, -means.thermal_stress, -means.thermal_stress.transpose(),
        means.thermal_energy;
  }

  // Each rank solves one of these cases. Those that meet no resistance are added to `zero_rows`.
  void solve(std::span<const LoadCase* const> round, MatrixXd& energies,
             std::vector<int>& zero_rows, Homogenized& result) {
    const int rank = rank_of(device_);
    const std::size_t before = solved_.size();
    std::vector<Found> found(round.size());
    Array<double> f, u, residual;
    share_out(device_, std::ssize(round), [&](Index n) {
      const LoadCase& load = *round[n];
      f = load_of(load);
      u = Array<double>::zeros(device_, f.size());
      system_.set_loads(f, {}, uniform_(load.row, load.row) * volume_);
      SolverOptions solver = options_.solver;
      if (options_.accurate_fields) solver.tolerance *= solver.tolerance;
      const CgResult outcome = system_.solve(u, solver, "case " + load.name);
      system_.set_loads({}, {});
      residual = outcome.residual;
      found[n] = {outcome.iterations, outcome.error};
      found[n].energies[load.row] = outcome.energy / volume_;
    });
    for (int n = 0; n < std::ssize(round); ++n) hand_out(*round[n], n, u);
    for (std::size_t n = 0; !u.empty() && n < before + rank; ++n) {
      const auto& [earlier, field] = solved_[n];
      gradient_load(device_, system_.medium(), earlier->gradient, f.data());
      const double work = dot(device_, f, u) + dot(device_, field, residual) * length();
      found[rank].energies[earlier->row] =
          uniform_(earlier->row, round[rank]->row) - work / volume_;
    }
    gather_shares(device_.host(), std::ssize(found), found.data(), found.size() * sizeof(Found));
    for (std::size_t n = 0; n < round.size(); ++n) {
      const int row = round[n]->row;
      for (std::size_t m = 0; m <= before + n; ++m) {
        const int other = m < before + n ? solved_[m].first->row : row;
        energies(other, row) = energies(row, other) = found[n].energies[other];
      }
      result.iterations += found[n].iterations;
      if (!judge(*round[n], energies(row, row), found[n].error, result)) zero_rows.push_back(row);
    }
  }

 private:
  struct Found {
    int iterations = 0;
    double error = 0;
    // With itself and each earlier case, by their rows.
    std::array<double, triangle(3) + 1> energies{};
  };

  // The owner's solution goes to the first rank's `local_fields`, and to all for later cases.
  void hand_out(const LoadCase& load, int owner, const Array<double>& own) {
    const Index size = system_.medium().unknowns();
    const int rank = rank_of(device_);
    if (options_.local_fields) {
      const Array<double> u = rank == owner ? own : Array<double>(device_, size);
      if (owner != 0) broadcast_from(owner, device_, u.data(), u.bytes());
      if (rank == 0) options_.local_fields(load.name, fields_of(load, u));
    }
    if (&load == &plan_.cases.back()) return;
    const Array<float> field(device_, size);
    if (rank == owner) for_each(device_, size, Narrow{own.data(), 1 / length(), field.data()});
    broadcast_from(owner, device_, field.data(), field.bytes());
    solved_.emplace_back(&load, field);
  }

  double length() const { return cell_.lattice().spacing[0]; }

  Array<double> load_of(const LoadCase& load) const {
    if (load.is_thermal()) {
      const auto rise = Array<double>::zeros(device_, cell_.lattice().nodes.count());
      for_each(device_, rise.size(), Combine{0, rise.data(), 0, rise.data(), 1, rise.data()});
      return system_.thermal_load(rise);
    }
    Array<double> f(device_, system_.medium().unknowns());
    gradient_load(device_, system_.medium(), load.gradient, f.data());
    return f;
  }

  // Tells a true zero from a small value, and refuses a value that rounding has eaten.
  bool judge(const LoadCase& load, double energy, double error, Homogenized& result) const {
    const double uniform = uniform_(load.row, load.row);
    const double zero =
        std::max(mechanism_share / cell_.body().moduli().contrast(), 10 * energy_rounding) *
        uniform;
    if (energy <= zero && (plan_.porosity > 0 || load.is_thermal())) {
      if (load.is_thermal()) return false;
      result.notes.push_back(fmt::format(
          "Row and column {} are zero, because the material follows that load without strain: "
          "its paths meet only at edges or corners, or touch only one side.",
          load.name));
      return false;
    }
    const double rounding = energy_rounding * uniform / std::abs(energy);
    result.error = std::max({result.error, error, rounding});
    if (rounding <= options_.solver.tolerance) return true;
    throw ConvergenceError(fmt::format(
        "no convergence (case {}): at a contrast of {:.2g}, rounding leaves an error "
        "of about {:.2g}, above "
        "the tolerance of {:g}; lower the contrast, or raise [solver] tolerance",
        load.name, cell_.body().moduli().contrast(), rounding, options_.solver.tolerance));
  }

  Fields fields_of(const LoadCase& load, const Array<double>& u) const {
    const auto state = std::make_shared<SolvedState>(device_, cell_.body(), cell_.lattice(),
                                                     system_.materials(), u);
    std::copy_n(&load.gradient[0][0], 9, &state->field.gradient[0][0]);
    state->field.uniform_rise = load.is_thermal() ? 1 : 0;
    return {plan_.geometry.grid(), state->law.solid ? state : nullptr,
            state->law.solid ? nullptr : state};
  }

  const Device& device_;
  const Plan& plan_;
  const HomogenizeOptions& options_;
  const UnitCell& cell_;
  VoxelSystem system_;
  double volume_;
  MatrixXd uniform_;  // G0, per volume.
  std::vector<std::pair<const LoadCase*, Array<float>>> solved_;
};

// Entries of cases that were not chosen are NaN.
MatrixXd energy_products(const Device& device, const Plan& plan, const HomogenizeOptions& options,
                         Stopwatch& watch, Homogenized& result) {
  const Index size = plan.stated.stiffness.rows() + 1;
  MatrixXd energies = MatrixXd::Constant(size, size, NAN);
  std::vector<int> zero_rows;
  std::vector<const LoadCase*> resisted;
  for (const LoadCase& load : plan.cases)
    plan.is_resisted(load) ? resisted.push_back(&load) : zero_rows.push_back(load.row);
  if (!resisted.empty()) {
    CellProblems problems(device, plan, options);
    result.timings.setup += watch.lap();
    const std::size_t ranks = ranks_of(device);
    for (std::size_t first = 0; first < resisted.size(); first += ranks)
      problems.solve(std::span(resisted).subspan(first, std::min(ranks, resisted.size() - first)),
                     energies, zero_rows, result);
    result.timings.solve += watch.lap();
  }
  for (const int row : zero_rows) {
    energies.row(row).setZero();
    energies.col(row).setZero();
  }
  return energies;
}

Matrix expansion_of(const MatrixXd& stiffness, const Eigen::VectorXd& thermal_stress,
                    int dimension) {
  const Eigen::VectorXd strain = compliance_of(stiffness) * thermal_stress;
  return to_rows(MatrixXd::NullaryExpr(dimension, dimension, [&](Index i, Index j) {
    const int entry = voigt(dimension, static_cast<int>(i), static_cast<int>(j));
    return stiffness(entry, entry) == 0 ? NAN : strain[entry] / (i == j ? 1 : 2);
  }));
}

// A thermoelastic problem is homogenised for heat too, if it says how all its materials conduct.
std::optional<Problem> heat_problem(const Problem& problem, const HomogenizeOptions& options) {
  const auto conducts = [](const Material& m) {
    return m.is_void || m.conductivity || !m.conductivity_tensor.empty();
  };
  if (problem.physics != Physics::thermoelasticity || !options.cases.empty() ||
      !std::ranges::all_of(problem.materials, conducts))
    return {};
  Problem heat = problem;
  heat.physics = Physics::heat;
  return heat;
}

Homogenized homogenize_plan(const Problem& problem, const Device& device,
                            const HomogenizeOptions& options, const Plan& plan, Stopwatch& watch) {
  Homogenized result;
  result.timings.model = watch.lap();
  result.grid = plan.geometry.grid();
  result.notes = plan.notes;
  result.porosity = plan.porosity;
  result.unsupported_cells = plan.cell->body().cells_left_out();
  for (const Group& group : plan.cell->body().groups()) {
    result.volume_fractions.push_back(
        {group.label, group.material,
         static_cast<double>(group.cells) / static_cast<double>(plan.geometry.cells().count())});
  }

  const MatrixXd energies = energy_products(device, plan, options, watch, result);
  const Index size = energies.rows() - 1;
  const int dimension = plan.geometry.dimension();
  const MatrixXd effective = energies.topLeftCorner(size, size);
  result.effective = to_rows(effective);
  result.voigt = to_rows(plan.stated.stiffness);
  result.reuss = to_rows(plan.porosity > 0 ? MatrixXd::Zero(size, size)
                                           : compliance_of(plan.stated.compliance));
  if (problem.physics == Physics::heat) {
    for (int d = 0; d < dimension; ++d)
      result.tortuosity.push_back(plan.stated.stiffness(d, d) / effective(d, d));
  } else if (effective.allFinite()) {
    result.constants = engineering_constants(effective, dimension);
  }
  if (problem.physics == Physics::thermoelasticity && energies.allFinite()) {
    result.expansion = expansion_of(effective, -energies.col(size).head(size), dimension);
  }
  return result;
}

}  // namespace

Homogenized homogenize(const Problem& problem, const Device& device,
                       const HomogenizeOptions& options) {
  Stopwatch watch;
  const Plan plan(problem, device, options);
  const std::optional<Problem> heat = heat_problem(problem, options);
  std::optional<Plan> heat_plan;
  if (heat) heat_plan.emplace(*heat, device, options);

  Homogenized result = homogenize_plan(problem, device, options, plan, watch);
  if (!heat) return result;
  const Homogenized conduction = homogenize_plan(*heat, device, options, *heat_plan, watch);
  result.conductivity = conduction.effective;
  result.tortuosity = conduction.tortuosity;
  result.iterations += conduction.iterations;
  result.error = std::max(result.error, conduction.error);
  result.timings.setup += conduction.timings.setup;
  result.timings.solve += conduction.timings.solve;
  return result;
}

Outline check_homogenize(const Problem& problem, const Device& device,
                         const HomogenizeOptions& options) {
  const Plan plan(problem, device, options);
  if (const std::optional<Problem> heat = heat_problem(problem, options))
    check_homogenize(*heat, device, options);
  Outline outline = outline_of(plan.cell->body(), plan.cell->lattice(), plan.bytes);
  outline.notes = plan.notes;
  return outline;
}

}  // namespace fieldgrad
