#pragma once

#include "cli/output_folder.hpp"
#include "cli/terminal.hpp"
#include "job/job.hpp"

namespace fieldgrad::cli {

inline constexpr const char* checkpoint_name = "checkpoint.safetensors";

/// Throws ResourceError.
Device open_device(const std::string& name);

/// One run of a problem file: what every task has around its work.
class Session {
 public:
  /// `plan` names the files that could replace an input. `output` may be empty.
  Session(const std::filesystem::path& file, const std::filesystem::path& output,
          const std::string& device_name,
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
  Device device;
  Job job;

 private:
  double reading_;
  double solving_ = 0;
  std::string activity_ = "starting";

 public:
  OutputFolder folder;
};

}  // namespace fieldgrad::cli
