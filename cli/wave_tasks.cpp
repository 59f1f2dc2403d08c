#include "cli/wave_tasks.hpp"

#include <fmt/format.h>

#include "cli/fit_output.hpp"
#include "cli/summary.hpp"
#include "fdrnn/medium.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/fdrnn/gathers.hpp"
#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/picture.hpp"
#include "fieldgrad/io/vti.hpp"
#include "fieldgrad/io/wave_pictures.hpp"
#include "job/result_json.hpp"
#include "kernels/text.hpp"
#include "physics/settings.hpp"

namespace fieldgrad::cli {
namespace {

namespace fs = std::filesystem;

// A CPU's array is not copied.
NdArray on_host(const Tensor& values) {
  return values.device().is_cuda() || values.size() == 0
             ? values.to_host()
             : NdArray(values.shape(), values.type(), values.storage());
}

// A copy of one entry along the first axis.
NdArray entry_of(const NdArray& array, Index index) {
  NdArray part({array.shape().begin() + 1, array.shape().end()}, Type::float64);
  for (Index n = 0; n < part.size(); ++n) part.values<double>()[n] = array[index * part.size() + n];
  return part;
}

// With the endings of their names, if it has more than so many axes.
std::vector<std::pair<std::string, NdArray>> components_of(const NdArray& array, std::size_t axes) {
  if (array.shape().size() <= axes) return {{"", array}};
  std::vector<std::pair<std::string, NdArray>> parts;
  parts.reserve(array.shape().back());
  for (Index c = 0; c < array.shape().back(); ++c)
    parts.emplace_back(std::string("_") + "xyz"[c], array.component(c));
  return parts;
}

// The name of a picture of the component along depth.
std::string picture_of(const std::string& name, const Survey& survey, int components) {
  return components > 1
             ? fmt::format("{}_{}.png", name, "xyz"[resolved_grid(survey).dimension() - 1])
             : name + ".png";
}

// Those that hold an unknown.
std::vector<std::string> sought_in(const Job& job) {
  std::vector<std::string> names;
  for (const Unknown& unknown : job.unknowns)
    add_new(names, {unknown.key.substr(unknown.key.rfind('.') + 1)});
  return names;
}

class WaveFiles {
 public:
  WaveFiles(Session& session, const PointGrid& grid)
      : choice_(session.job.output),
        survey_(session.job.waves->survey),
        grid_(grid),
        folder_(session.folder.staging()),
        title_(session.title()),
        shown_(std::ssize(survey_.shots) / 2) {}

  void array(const std::string& name, const NdArray& values) const {
    if (choice_.npy) write_npy(folder_ / (name + ".npy"), values);
  }

  void traces(const NdArray& values) const {
    if (values.size() == 0) return;
    array("traces", values);
    if (choice_.segy) {
      for (const auto& [ending, part] : components_of(values, 3))
        write_segy(folder_ / ("traces" + ending + ".sgy"), segy_of(survey_, part));
    }
    gather("gather", entry_of(values, shown_));
  }

  void residual(const NdArray& simulated, const NdArray& measured) const {
    const NdArray difference = entry_of(simulated, shown_);
    std::ranges::transform(difference.values<double>(), entry_of(measured, shown_).values<double>(),
                           difference.values<double>().begin(), std::minus{});
    gather("residual", difference);
  }

  void snapshots(const NdArray& values, Index every) const {
    write_npy(folder_ / "snapshots.npy", values);
    const NdArray own = entry_of(values, shown_);
    const Index middle = own.shape()[0] / 2;
    for (const auto& [ending, part] : components_of(entry_of(own, middle), grid_.points.size()))
      section("snapshot" + ending, part, true,
              fmt::format("shot {} at time {:g}", shown_,
                          survey_.step * static_cast<double>(middle * every)));
  }

  void model(const std::string& name, const NdArray& values, bool centred) const {
    array(name, values);
    section(name, values, centred, name);
    if (choice_.segy)
      write_segy_model(folder_ / (name + ".sgy"), values, grid_.spacing, grid_.origin);
    if (!choice_.vtk || grid_.dimension() == 1 || std::ranges::min(grid_.points) == 1) return;
    Grid cells{grid_.points, grid_.spacing, grid_.origin};
    for (Index& count : cells.cells) --count;
    VtiWriter file(folder_ / (name + ".vti"), cells, {{.name = name, .on_nodes = true}});
    file.write(values);
    file.close();
  }

  void section(const std::string& name, const NdArray& values, bool centred,
               const std::string& label) const {
    if (!choice_.png) return;
    const auto marks = [](const auto& stations, std::vector<std::array<double, 3>>& all) {
      for (const auto& station : stations)
        std::ranges::copy(station.position, all.emplace_back().begin());
    };
    std::vector<std::array<double, 3>> sources;
    std::vector<std::array<double, 3>> receivers;
    for (const Shot& shot : survey_.shots) marks(shot.sources, sources);
    marks(survey_.shots[shown_].receivers, receivers);
    draw_section(folder_ / (name + ".png"), values, grid_.spacing, grid_.origin, centred, sources,
                 receivers, title_, label);
  }

  // Misfits of different bands cannot be compared, so each has its own line.
  void convergence(const Inversion& result) const {
    std::vector<Series> lines;
    for (std::size_t n =
             std::ranges::all_of(result.bands, [](double top) { return std::isinf(top); }) ? 0 : 1;
         n < result.history.size(); ++n) {
      const std::string name =
          std::isinf(result.bands[n]) ? "whole band" : fmt::format("below {:g}", result.bands[n]);
      if (lines.empty() || lines.back().name != name) lines.push_back({name});
      lines.back().x.push_back(static_cast<double>(n));
      lines.back().y.push_back(result.history[n]);
    }
    if (choice_.png && !lines.empty())
      draw_convergence(folder_ / "convergence.png", lines, title_, "iteration", "misfit");
  }

 private:
  void gather(const std::string& name, const NdArray& values) const {
    if (!choice_.png) return;
    for (const auto& [ending, part] : components_of(values, 2))
      draw_gather(folder_ / (name + ending + ".png"), part, survey_.step,
                  fmt::format("{}, {}{} of shot {}", title_, name, ending, shown_));
  }

  const OutputChoice& choice_;
  const Survey& survey_;
  const PointGrid& grid_;
  fs::path folder_;
  std::string title_;
  Index shown_;  // The shot that pictures show.
};

std::vector<std::string> notes_of(const Job& job, const std::vector<std::string>& found) {
  std::vector<std::string> notes = job.waves->notes;
  add_new(notes, found);
  return notes;
}

void simulate(Session& session) {
  const WaveJob& waves = *session.job.waves;
  WaveOptions options = waves.options.waves;
  options.progress = [&](double share) {
    session.progress.show(fmt::format("{:.0f}% of the steps", 100 * share));
  };
  Stopwatch watch;
  const WaveNetwork network(waves.survey, session.device, options);
  if (waves.snapshots == 0 && std::ranges::all_of(waves.survey.shots, [](const Shot& shot) {
        return shot.receivers.empty();
      }))
    throw InputError(waves.survey.sources("shot[0]"),
                     "nothing would be recorded; give receivers, or [output] snapshots");
  Timings timings{.model = watch.lap()};
  const WaveOutputs outputs = network.propagate({.snapshots = waves.snapshots});
  dismiss_others(session.device);
  const NdArray traces = with_gaps(waves.survey, on_host(outputs.traces.value()));
  timings.solve = watch.lap();

  WaveOutline outline = network.outline();
  outline.notes = notes_of(session.job, outline.notes);
  const WaveFiles files(session, outline.grid);
  files.traces(traces);
  if (outputs.snapshots) files.snapshots(on_host(outputs.snapshots), waves.snapshots);
  for (const auto& [name, values] : network.medium()) {
    const bool holed = name != "indicator" && network.medium().contains("indicator");
    files.section(name,
                  (holed ? select(network.medium().at("indicator"), values,
                                  Tensor::scalar(session.device, NAN))
                               .value()
                         : values)
                      .to_host(),
                  false, name);
  }
  session.commit(session.folder, to_json(session.job, session.device, outline, nullptr, timings));
  print_summary(session.job, session.device, outline, nullptr);
  session.print_closing(traces.size() > 0
                            ? picture_of("gather", waves.survey, components_heard(waves.survey))
                            : picture_of("snapshot", waves.survey,
                                         waves.survey.physics == WavePhysics::elastic ? 2 : 1));
}

void fit(Session& session) {
  const Job& job = session.job;
  const WaveJob& waves = *job.waves;
  InversionOptions options = waves.options;
  options.waves.progress = [&](double /*share*/) { session.show_activity(); };
  options.fit.progress = session.follow("misfit");
  options.fit.checkpoint = session.folder.path() / checkpoint_name;
  Stopwatch watch;
  Inversion result =
      job.task == Task::identify
          ? identify(waves.survey, job.unknowns, waves.measured, session.device, options)
          : misfit_gradient(waves.survey, job.unknowns, waves.measured, session.device, options);
  dismiss_others(session.device);
  const Timings timings{.solve = watch.lap()};

  result.outline.notes = notes_of(job, result.notes);
  const WaveFiles files(session, result.outline.grid);
  files.traces(result.traces);
  files.residual(result.traces, waves.measured.traces);
  const std::vector<std::string> sought = sought_in(job);
  for (const std::string& name : sought) {
    if (job.task == Task::identify) files.model(name, result.medium.at(name), false);
  }
  for (const auto& [name, values] : result.gradients) files.model("gradient_" + name, values, true);
  if (result.wavelets) files.array("wavelets", result.wavelets);
  files.convergence(result);
  write_networks(result, session.folder.staging());
  session.commit(session.folder, to_json(job, session.device, result.outline, &result, timings));
  if (job.task == Task::identify && result.converged) fs::remove(options.fit.checkpoint);
  print_summary(job, session.device, result.outline, &result);
  session.print_closing(job.task == Task::identify ? sought[0] + ".png"
                        : !result.gradients.empty()
                            ? "gradient_" + result.gradients.begin()->first + ".png"
                            : picture_of("residual", waves.survey, components_heard(waves.survey)));
}

}  // namespace

std::vector<fs::path> planned_wave_files(const Job& job) {
  std::vector<fs::path> names = planned_fit_files(job);
  if (job.waves->snapshots > 0) names.emplace_back("snapshots.npy");
  if (job.waves->options.estimate_wavelet) names.emplace_back("wavelets.npy");
  for (const auto& [wanted, ending] :
       {std::pair{job.output.npy, ".npy"}, {job.output.segy, ".sgy"}}) {
    if (wanted) names.emplace_back(std::string("traces") + ending);
    for (const std::string& name : sought_in(job)) {
      if (wanted && job.task == Task::identify) names.emplace_back(name + ending);
    }
  }
  for (const char* name : {"traces_x.sgy", "traces_y.sgy", "traces_z.sgy"}) {
    if (job.output.segy && components_heard(job.waves->survey) > 1) names.emplace_back(name);
  }
  return names;
}

void run_waves(Session& session) { fits(session.job.task) ? fit(session) : simulate(session); }

void check_waves(const Job& job, const Device& device) {
  const WaveJob& waves = *job.waves;
  WaveOutline outline =
      fits(job.task)
          ? check_identify(waves.survey, job.unknowns, waves.measured, device, waves.options)
          : WaveNetwork(waves.survey, device, waves.options.waves).outline();
  outline.notes = notes_of(job, outline.notes);
  print_summary(job, device, outline, nullptr);
  print_line("memory",
             fmt::format("a gradient takes {}, or at least {}", describe_bytes(outline.usual_bytes),
                         describe_bytes(outline.least_bytes)));
}

}  // namespace fieldgrad::cli
