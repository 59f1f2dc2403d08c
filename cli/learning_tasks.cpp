#include "cli/learning_tasks.hpp"

#include <fmt/format.h>

#include "cli/summary.hpp"
#include "job/learning/learner.hpp"
#include "job/result_json.hpp"

namespace fieldgrad::cli {
namespace {

constexpr const char* model_name = "model.safetensors";

void print_lines(const Job& job, const Device& device, const Lines& lines) {
  print_heading(job, device, job.learner->domain(job));
  for (const auto& [heading, text] : lines) print_line(heading, text);
}

}  // namespace

std::vector<std::filesystem::path> planned_learning_files(const Job& job) {
  std::vector<std::filesystem::path> names = job.learner->files();
  names.emplace_back(model_name);
  return names;
}

void run_learning(Session& session) {
  const Job& job = session.job;
  const Learned learned = job.learner->train(
      job, session.device,
      {session.follow("loss"), [&](const std::string& text) { session.progress.show(text); }});
  dismiss_others(session.device);
  const auto write = [&](OutputFolder& folder) {
    learned.save(folder.staging() / model_name);
    std::string picture = learned.write(folder.staging(), session.title(), job.output);
    session.commit(folder, to_json(job, session.device, learned));
    return picture;
  };
  if (!learned.failure.empty()) {
    // Beside earlier results, which stay whole.
    OutputFolder partial(session.folder.path() / partial_folder, job.inputs,
                         planned_learning_files(job));
    write(partial);
    throw ConvergenceError(fmt::format("{}. The best model until then is {}", learned.failure,
                                       (partial.path() / model_name).string()));
  }
  const std::string picture = write(session.folder);
  print_lines(job, session.device, learned.summary);
  print_notes(learned.notes);
  print_line("model", (session.folder.path() / model_name).string());
  session.print_closing(picture);
}

void check_learning(const Job& job, const Device& device) {
  print_lines(job, device, job.learner->check(job, device));
}

}  // namespace fieldgrad::cli
