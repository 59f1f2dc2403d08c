#include "cli/commands.hpp"

#include <fmt/format.h>

#include "cli/classifier_tasks.hpp"
#include "cli/design_tasks.hpp"
#include "cli/fit_output.hpp"
#include "cli/learning_tasks.hpp"
#include "cli/material_tasks.hpp"
#include "cli/ode_prediction.hpp"
#include "cli/separated_tasks.hpp"
#include "cli/summary.hpp"
#include "cli/surrogate_prediction.hpp"
#include "cli/wave_tasks.hpp"
#include "cli/workload.hpp"
#include "fieldgrad/io/gmsh.hpp"
#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/picture.hpp"
#include "job/result_json.hpp"

namespace fieldgrad::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* adapted_name = "adapted.msh";
constexpr const char* nodes_name = "nodes.npy";
constexpr const char* curve_name = "force_displacement.png";
constexpr const char* directional_name = "directional.png";

std::string picture_name(const OutputChoice& choice) {
  return fmt::format("{}.png", name_of(choice.picture));
}

const char* vtk_name(const Job& job) { return job.mesh ? "fields.vtu" : "fields.vti"; }

Outline outline_of(const Job& job, const Device& device) {
  const SolverOptions& solver = job.options.solver;
  if (job.task == Task::homogenize) return check_homogenize(job.problem, device, job.options);
  if (job.task == Task::adapt)
    return check_adapt(job.mesh, job.problem, device, job.adapt_options());
  if (!fits(job.task))
    return job.on_elements(
        [&](const auto&... domain) { return check_solve(domain..., device, solver); });
  return job.on_domain([&](const auto&... domain) {
    return check_identify(domain..., job.unknowns, job.experiments, device, job.identify_options());
  });
}

// The names that are known before the work is done.
std::vector<fs::path> planned_files(const Job& job) {
  if (job.learner) return planned_learning_files(job);
  if (job.training) return planned_training_files();
  if (job.task == Task::optimize) return planned_design_files();
  if (job.separated) return planned_separated_files(job);
  if (job.waves) return planned_wave_files(job);
  if (job.task == Task::homogenize) return {directional_name};
  std::vector<fs::path> names{vtk_name(job), picture_name(job.output), curve_name};
  for (const Field field : job.output.fields) {
    if (job.output.npy) names.emplace_back(fmt::format("{}.npy", name_of(field)));
  }
  if (job.task == Task::adapt) names.insert(names.end(), {adapted_name, nodes_name});
  if (fits(job.task)) std::ranges::copy(planned_fit_files(job), std::back_inserter(names));
  return names;
}

class Run {
 public:
  explicit Run(Session& session)
      : session_(session), device_(session.device), job_(session.job), folder_(session.folder) {
    job_.options.solver.progress = [this](const Progress& progress) {
      session_.progress.show(progress);
    };
  }

  void run() {
    if (job_.task == Task::homogenize) return run_homogenize();
    if (job_.task == Task::adapt) return run_adapt();
    if (fits(job_.task))
      return job_.on_domain([this](const auto&... domain) { this->run_fit(domain...); });
    job_.on_elements([this](const auto&... domain) { this->run_solve(domain...); });
  }

 private:
  template <class... Domain>
  void run_solve(const Domain&... domain) {
    using Solved = decltype(solve(domain...));
    try {
      const Solved solution = solve(domain..., device_, job_.options.solver);
      write(solution, folder_, true);
      print_summary(job_, device_, grid_of(solution), solution);
      session_.print_closing(picture_name(job_.output));
    } catch (const UnfinishedLoad<Solved>& error) {
      // Beside earlier results, which stay whole.
      OutputFolder partial(folder_.path() / partial_folder, job_.inputs, planned_files(job_));
      write(error.last_converged(), partial, false);
      throw ConvergenceError(fmt::format("{}. The last converged step is in {}", error.what(),
                                         partial.path().string()));
    }
  }

  void run_homogenize() {
    if (!job_.output.fields.empty()) {
      job_.options.local_fields = [this](const std::string& name, const Fields& fields) {
        fs::create_directory(folder_.staging() / name);
        write_fields(fields, folder_.staging() / name, session_.title() + ", case " + name);
      };
    }
    const Homogenized result = homogenize(job_.problem, device_, job_.options);
    dismiss_others(device_);
    const bool drawn =
        job_.output.png && std::ranges::none_of(result.effective, [](const auto& row) {
          return std::ranges::any_of(row, [](double value) { return std::isnan(value); });
        });
    if (drawn) {
      draw_directional(folder_.staging() / directional_name, result.grid.dimension(),
                       directional_modulus(result.effective, result.grid.dimension()),
                       session_.title(),
                       job_.problem.physics == Physics::heat ? "conductivity" : "Young's modulus");
    }
    session_.commit(folder_, to_json(job_, device_, result));
    print_summary(job_, device_, result);
    session_.print_closing(drawn ? directional_name : "");
  }

  void run_adapt() {
    AdaptOptions options = job_.adapt_options();
    follow(options.solver, options.progress, "energy");
    const Adapted result = adapt(job_.mesh, job_.problem, device_, options);
    const Mesh& mesh = result.solution.mesh();
    const fs::path& into = folder_.staging();
    write_fields(result.solution, into, session_.title());
    write_gmsh(into / adapted_name, mesh);
    if (job_.output.npy) write_npy(into / nodes_name, mesh.nodes);
    if (job_.output.png) {
      draw_mesh(into / "mesh_before.png", job_.mesh, {}, session_.title() + ", before", "");
      draw_mesh(into / "mesh_after.png", mesh, {}, session_.title() + ", after", "");
    }
    session_.commit(folder_, to_json(job_, device_, result));
    print_summary(job_, device_, result);
    session_.print_closing("mesh_after.png");
  }

  // Shows an optimiser's iterations, and stays responsive during its solves.
  void follow(SolverOptions& solver, std::function<void(int, double)>& optimiser,
              const char* loss) {
    solver.progress = [this](const Progress& /*progress*/) { session_.show_activity(); };
    optimiser = session_.follow(loss);
  }

  template <class... Domain>
  void run_fit(const Domain&... domain) {
    IdentifyOptions options = job_.identify_options();
    follow(options.solver, options.fit.progress, "misfit");
    options.fit.checkpoint = folder_.path() / checkpoint_name;
    const auto result =
        job_.task == Task::identify
            ? identify(domain..., job_.unknowns, job_.experiments, device_, options)
            : misfit_gradient(domain..., job_.unknowns, job_.experiments, device_, options);
    const Grid grid = grid_of(result.fields.front());

    job_.output = meaningful(job_.output, job_, result);
    for (std::size_t n = 0; n < result.fields.size(); ++n) {
      const fs::path into = folder_.staging() / experiment_folder(job_, n);
      fs::create_directory(into);
      write_fields(result.fields[n], into, session_.title());
    }
    const std::string picture = write_fit(job_, grid, result, folder_.staging(), session_.title());
    session_.commit(folder_, to_json(job_, device_, grid, result));
    if (job_.task == Task::identify && result.iterations < job_.fit.iterations)
      fs::remove(options.fit.checkpoint);
    print_summary(job_, device_, grid, result);
    session_.print_closing(picture);
  }

  template <class AnyFields>
  void write_fields(const AnyFields& fields, const fs::path& into, const std::string& heading) {
    const OutputChoice& choice = job_.output;
    const auto report = [this] { session_.progress.show("writing fields"); };
    report();
    fields.write(choice.fields, choice.npy ? into : "",
                 choice.vtk && !choice.fields.empty() ? into / vtk_name(job_) : "", report);
    if (choice.png) fields.draw(choice.picture, into / picture_name(choice), heading);
  }

  template <class Solved>
  void write(const Solved& solution, OutputFolder& folder, bool converged) {
    write_fields(solution, folder.staging(), session_.title());
    if (job_.output.png && !solution.curve.empty()) {
      std::vector<double> displacement;
      std::vector<double> force;
      for (const LoadStep& step : solution.curve) {
        displacement.push_back(step.displacement);
        force.push_back(step.force);
      }
      draw_curve(folder.staging() / curve_name, displacement, force, session_.title(),
                 "displacement", "force");
    }
    session_.commit(folder, to_json(job_, device_, grid_of(solution), solution,
                                    solution.statistics(), converged));
  }

  Session& session_;
  const Device& device_;
  Job& job_;
  OutputFolder& folder_;
};

}  // namespace

void run(const fs::path& file, const fs::path& output, const std::string& device, Ranks& ranks) {
  try {
    Session session(file, output, device, ranks, planned_files);
    if (session.job.learner) return run_learning(session);
    if (session.job.training) return run_training(session);
    if (session.job.task == Task::optimize) return run_design(session);
    if (session.job.separated) return run_separated(session);
    session.job.waves ? run_waves(session) : Run(session).run();
  } catch (const ConvergenceError& error) {
    throw ConvergenceError(file.string() + ": " + error.what());
  }
}

void check(const fs::path& file, const std::string& device_name) {
  const Job job = read_job(file);
  const Device device = open_device(device_name, core_seconds_of(job));
  if (job.learner) return check_learning(job, device);
  if (job.training) return check_training(job, device);
  if (job.task == Task::optimize) return check_design(job, device);
  if (job.separated) return check_separated(job);
  if (job.waves) return check_waves(job, device);
  const Outline outline = outline_of(job, device);
  stop_if_interrupted();
  print_summary(job, device, outline);
}

void predict(const fs::path& model, const std::vector<fs::path>& inputs,
             const std::string& device_name, const fs::path& output, bool extrapolate) {
  if (model.extension() == ".toml")
    throw InputError(
        model.string(),
        "this is a problem file; run it, and then give the .safetensors among its results");
  if (Surrogate::is_in(model))
    return predict_fields(model, inputs, device_name, output, extrapolate);
  if (NeuralOde::is_in(model))
    return predict_trajectories(model, inputs, open_device(device_name, 0), output, extrapolate);
  if (MaterialNetwork::is_in(model) && output.empty())
    return predict_material(MaterialNetwork::load(model), inputs, extrapolate);
  if (!output.empty() || extrapolate)
    throw InputError(model.string(), fmt::format("this kind of model takes no {}",
                                                 output.empty() ? "--extrapolate" : "--output"));
  if (SeparatedModel::is_in(model)) return tabulate(SeparatedModel::load(model), inputs);
  const Design design = read_design(model);
  classify_files(design, inputs, open_device(device_name, core_seconds_of(design)));
}

}  // namespace fieldgrad::cli
