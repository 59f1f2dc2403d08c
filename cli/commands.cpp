#include "cli/commands.hpp"

#include <fmt/format.h>

#include "cli/fit_output.hpp"
#include "cli/output_folder.hpp"
#include "cli/result_json.hpp"
#include "cli/summary.hpp"
#include "cli/terminal.hpp"
#include "fieldgrad/io/picture.hpp"

namespace fieldgrad::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* vti_name = "fields.vti";
constexpr const char* checkpoint_name = "checkpoint.safetensors";
constexpr const char* curve_name = "force_displacement.png";
constexpr const char* directional_name = "directional.png";

Device open_device(const std::string& name) {
  try {
    return Device::named(name);
  } catch (const ResourceError& missing) {
    throw ResourceError(
        fmt::format("there is no GPU to use: {}; run with --device cpu", missing.what()));
  }
}

// Problem files that share a folder must not share their results.
fs::path usual_folder(const fs::path& file) {
  const fs::path results = file.parent_path() / "results";
  return file.filename() == "problem.toml" ? results : results / file.stem();
}

std::string picture_name(const OutputChoice& choice) {
  return fmt::format("{}.png", name_of(choice.picture));
}

// The names that are known before the work is done.
std::vector<fs::path> planned_files(const Job& job) {
  if (job.task == Task::homogenize) return {directional_name};
  std::vector<fs::path> names{vti_name, picture_name(job.output), curve_name};
  for (const Field field : job.output.fields) {
    if (job.output.npy) names.emplace_back(fmt::format("{}.npy", name_of(field)));
  }
  if (fits(job.task)) std::ranges::copy(planned_fit_files(job), std::back_inserter(names));
  return names;
}

class Run {
 public:
  Run(const fs::path& file, const fs::path& output, const std::string& device)
      : device_(open_device(device)),
        job_(read_job(file)),
        reading_(progress_.seconds()),
        folder_(output.empty() ? usual_folder(file) : output, job_.inputs, planned_files(job_)) {
    job_.options.solver.progress = [this](const Progress& progress) { progress_.show(progress); };
  }

  void run() {
    fits(job_.task) ? run_fit() : job_.task == Task::solve ? run_solve() : run_homogenize();
  }

 private:
  void run_solve() {
    try {
      const Solution solution = solve(job_.problem, device_, job_.options.solver);
      write(solution, folder_, true);
      print_summary(job_, device_, solution);
      print_closing(picture_name(job_.output));
    } catch (const LoadStepError& error) {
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
        write_fields(fields, folder_.staging() / name, title() + ", case " + name);
      };
    }
    const Homogenized result = homogenize(job_.problem, device_, job_.options);
    const bool drawn =
        job_.output.png && std::ranges::none_of(result.effective, [](const auto& row) {
          return std::ranges::any_of(row, [](double value) { return std::isnan(value); });
        });
    if (drawn) {
      draw_directional(folder_.staging() / directional_name, result.grid.dimension(),
                       directional_modulus(result.effective, result.grid.dimension()), title(),
                       job_.problem.physics == Physics::heat ? "conductivity" : "Young's modulus");
    }
    commit(folder_, to_json(job_, device_, result));
    print_summary(job_, device_, result);
    print_closing(drawn ? directional_name : "");
  }

  void run_fit() {
    IdentifyOptions options = job_.identify_options();
    std::string activity = "first solves";
    options.solver.progress = [&](const Progress& /*progress*/) { progress_.show(activity); };
    options.fit.progress = [&](int iteration, double misfit) {
      progress_.show(activity = fmt::format("iteration {}, misfit {:.6g}", iteration, misfit));
    };
    options.fit.checkpoint = folder_.path() / checkpoint_name;
    const Identified result = (job_.task == Task::identify ? identify : misfit_gradient)(
        job_.problem, job_.unknowns, job_.experiments, device_, options);

    job_.output = meaningful(job_.output, result);
    for (std::size_t n = 0; n < result.fields.size(); ++n) {
      const fs::path into = folder_.staging() / experiment_folder(job_, n);
      fs::create_directory(into);
      write_fields(result.fields[n], into, title());
    }
    const std::string picture = write_fit(job_, result, folder_.staging(), title());
    commit(folder_, to_json(job_, device_, result));
    if (job_.task == Task::identify && result.iterations < job_.fit.iterations)
      fs::remove(options.fit.checkpoint);
    print_summary(job_, device_, result);
    print_closing(picture);
  }

  // Many problem files are named problem.toml, and then their folder says more.
  std::string title() const {
    const fs::path file = fs::absolute(job_.file).lexically_normal();
    return file.stem() == "problem" ? file.parent_path().filename() : file.stem();
  }

  void write_fields(const Fields& fields, const fs::path& into, const std::string& heading) {
    const OutputChoice& choice = job_.output;
    const auto report = [this] { progress_.show("writing fields"); };
    report();
    fields.write(choice.fields, choice.npy ? into : "",
                 choice.vti && !choice.fields.empty() ? into / vti_name : "", report);
    if (choice.png) fields.draw(choice.picture, into / picture_name(choice), heading);
  }

  void write(const Solution& solution, OutputFolder& folder, bool converged) {
    write_fields(solution, folder.staging(), title());
    if (job_.output.png && !solution.curve.empty()) {
      std::vector<double> displacement;
      std::vector<double> force;
      for (const LoadStep& step : solution.curve) {
        displacement.push_back(step.displacement);
        force.push_back(step.force);
      }
      draw_curve(folder.staging() / curve_name, displacement, force, title(), "displacement",
                 "force");
    }
    commit(folder, to_json(job_, device_, solution, converged));
  }

  void commit(OutputFolder& folder, nlohmann::ordered_json result) {
    auto& timings = result["timings"];
    for (const double seconds : timings) solving_ += seconds;
    const double total = progress_.seconds();
    timings["read"] = reading_;
    timings["write"] = total - reading_ - solving_;
    timings["total"] = total;
    result["peak_bytes"] = device_.peak_bytes();
    stop_if_interrupted();
    folder.commit(std::move(result));
    progress_.clear();
  }

  void print_closing(const std::string& picture) const {
    print_line("time",
               fmt::format("{:.3g} s, of which {:.3g} s to solve", progress_.seconds(), solving_));
    print_line("results", folder_.path().string());
    if (job_.output.png && !picture.empty())
      print_line("picture", (folder_.path() / picture).string());
  }

  ProgressLine progress_;
  Device device_;
  Job job_;
  double reading_;
  double solving_ = 0;
  OutputFolder folder_;
};

}  // namespace

void run(const fs::path& file, const fs::path& output, const std::string& device) {
  try {
    Run(file, output, device).run();
  } catch (const ConvergenceError& error) {
    throw ConvergenceError(file.string() + ": " + error.what());
  }
}

void check(const fs::path& file, const std::string& device_name) {
  const Device device = open_device(device_name);
  const Job job = read_job(file);
  const Outline outline =
      fits(job.task)            ? check_identify(job.problem, job.unknowns, job.experiments, device,
                                                 job.identify_options())
      : job.task == Task::solve ? check_solve(job.problem, device, job.options.solver)
                                : check_homogenize(job.problem, device, job.options);
  stop_if_interrupted();
  print_summary(job, device, outline);
}

}  // namespace fieldgrad::cli
