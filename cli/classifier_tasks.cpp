#include "cli/classifier_tasks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "cli/summary.hpp"
#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/picture.hpp"
#include "io/file.hpp"
#include "io/table/text_cell.hpp"
#include "job/faults.hpp"
#include "job/training_json.hpp"
#include "physics/settings.hpp"

namespace fieldgrad::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* design_name = "design.safetensors";
constexpr const char* velocity_name = "velocity.npy";
constexpr const char* table_name = "predictions.csv";

std::string csv_head(const std::vector<std::string>& classes) {
  std::string line = "file,predicted";
  for (const std::string& name : classes) line += fmt::format(",{}", table::text_cell("p_" + name));
  return line;
}

std::string csv_row(const Prediction& prediction, const std::vector<std::string>& classes) {
  return fmt::format("{},{},{:.6f}", table::text_cell(prediction.name),
                     table::text_cell(classes[prediction.best]),
                     fmt::join(prediction.probabilities, ","));
}

auto scores_of(const Trained& result) {
  return std::array{std::pair{"train", &result.train}, std::pair{"test", &result.test}};
}

void write_predictions(const fs::path& path, const Trained& result) {
  const std::vector<std::string>& classes = result.classifier.design().classes;
  OutputFile file(path);
  file.write(csv_head(classes) + ",label,set\n");
  for (const auto& [set, score] : scores_of(result)) {
    for (std::size_t n = 0; n < score->labels.size(); ++n)
      file.write(fmt::format("{},{},{}\n", csv_row(score->predictions[n], classes),
                             table::text_cell(classes[score->labels[n]]), set));
  }
  file.close();
}

void draw_pictures(const fs::path& folder, const Trained& result, const std::string& title) {
  const Design& design = result.classifier.design();
  draw_design(folder / "design.png", design, title);
  const auto [set, score] = scores_of(result)[result.test.labels.empty() ? 0 : 1];
  draw_confusion(folder / "confusion.png", *score, design.classes,
                 fmt::format("{}, {} set", title, set));
  std::vector<double> iterations(result.history.size());
  std::iota(iterations.begin(), iterations.end(), 1);
  draw_convergence(folder / "convergence.png", {{"loss", iterations, result.history}}, title,
                   "iteration", "loss");
}

void print_plan(const Job& job, const Device& device, const TrainingPlan& plan) {
  const Design& design = plan.design;
  print_heading(
      job, device,
      fmt::format("{} x {} points", design.material.shape()[1], design.material.shape()[0]));
  std::vector<std::string> classes(design.classes.size());
  for (std::size_t n = 0; n < classes.size(); ++n)
    classes[n] = fmt::format("{} ({})", design.classes[n], with_commas(plan.counts[n]));
  print_line("classes", fmt::format("{}", fmt::join(classes, ", ")));
  print_line("recordings",
             fmt::format("{} to train on, {} to test; played up to the frequency {:g}",
                         with_commas(job.training->train.size()),
                         with_commas(job.training->test.size()), design.highest_frequency));
  print_line("design",
             fmt::format("{:.3g} x {:.3g}, of velocities {:g} and {:g}, filter radius {:.3g}",
                         design.spacing * static_cast<double>(plan.points[0]),
                         design.spacing * static_cast<double>(plan.points[1]), design.velocities[0],
                         design.velocities[1], plan.filter_radius));
  print_notes(plan.notes);
}

}  // namespace

std::vector<fs::path> planned_training_files() { return {design_name, velocity_name, table_name}; }

void run_training(Session& session) {
  const Job& job = session.job;
  TrainOptions options = job.training->options;
  options.progress = session.follow("loss");
  options.activity = [&] { session.show_activity(); };
  Stopwatch watch;
  const Trained result =
      train_classifier(job.training->train, job.training->test, session.device, options);
  const double seconds = watch.lap();

  const fs::path& into = session.folder.staging();
  write_design(into / design_name, result.classifier.design());
  write_predictions(into / table_name, result);
  if (job.output.npy) write_npy(into / velocity_name, result.classifier.design().velocity());
  if (job.output.png) draw_pictures(into, result, session.title());
  session.commit(session.folder, to_json(job, session.device, result, seconds));
  print_plan(job, session.device, result.plan);
  for (const auto& [set, score] : scores_of(result)) {
    if (!score->labels.empty())
      print_line(set, fmt::format("{:.1f}% right, of {}", 100 * score->accuracy,
                                  counted(score->labels.size(), "recording")));
  }
  print_line("model", (session.folder.path() / design_name).string());
  session.print_closing("design.png");
}

void check_training(const Job& job, const Device& device) {
  TrainOptions options = job.training->options;
  options.activity = stop_if_interrupted;
  const TrainingPlan plan = plan_training(job.training->train, job.training->test, options);
  print_plan(job, device, plan);
  const WaveNetwork network(plan.design.survey(plan.samples), device,
                            {.fastest = std::ranges::max(options.velocities)});
  print_line("work", fmt::format("{} of {}", counted(options.iterations, "iteration"),
                                 counted(plan.samples * network.outline().substeps, "step")));
  print_line("memory", "a gradient takes " + describe_bytes(network.outline().usual_bytes));
}

void classify_files(const Design& design, const std::vector<fs::path>& inputs,
                    const Device& device) {
  std::vector<WavFile> files;
  Faults faults;
  for (const fs::path& input : inputs)
    faults.attempt([&] { std::ranges::copy(find_wavs(input), std::back_inserter(files)); });
  const Classifier classifier(design, device, [](double /*share*/) { stop_if_interrupted(); });
  fmt::print("{}\n", csv_head(design.classes));
  for (const WavFile& file : files) {
    stop_if_interrupted();
    faults.attempt([&] {
      fmt::print("{}\n", csv_row(classifier.predict(read_wav(file.path)), design.classes));
    });
  }
  if (std::fflush(stdout) != 0) throw ResourceError("the table cannot be written");
  faults.raise("");
}

}  // namespace fieldgrad::cli
