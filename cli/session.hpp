#pragma once

#include "cli/output_folder.hpp"
#include "cli/ranks.hpp"
#include "cli/terminal.hpp"
#include "job/job.hpp"

namespace fieldgrad::cli {

inline constexpr const char* checkpoint_name = "checkpoint.safetensors";

/// "auto" weighs the work's time on one core, or that of each rank's share. Throws ResourceError.
Device open_device(const std::string& name, double core_seconds, int place = 0);

/// One run of a problem file: what every task has around its work. If the task has pieces to share,
/// each rank has a session, and must call `dismiss_others` before it writes or prints.
class Session {
 public:
  /// `plan` names the files that could replace an input. `output` may be empty. Throws Dismissed
  /// on a rank that is not needed.
  Session(const std::filesystem::path& file, const std::filesystem::path& output,
          const std::string& device_name, Ranks& ranks,
          const std::function<std::vector<std::filesystem::path>(const Job&)>& plan);

  /// For pictures.
  std::string title() const;
  /// A callback that shows an optimiser's iterations, and one for the work between them.
  std::function<void(int, double)> follow(const char* loss);
  void show_activity() { progress.show(activity_); }

  /// Completes the timings, and moves the results into place.
  void commit(OutputFolder& into, nlohmann::ordered_json result);
  void print_closing(const std::string& picture) const;

  ProgressLine progress;
  Job job;
  Device device;

 private:
  const Ranks& ranks_;
  double reading_;
  double solving_ = 0;
  std::string activity_ = "starting";

 public:
  OutputFolder folder;
};

}  // namespace fieldgrad::cli
