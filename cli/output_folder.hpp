#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <vector>

namespace fieldgrad::cli {

/// Within an output folder, where a failed run leaves what it has. The next success clears it.
inline constexpr const char* partial_folder = "last-converged";

/// Results are written into a hidden folder, and moved into place only when all are whole. Until
/// `commit`, earlier results are untouched; without it, nothing is left behind.
class OutputFolder {
 public:
  /// Throws InputError if one of the `planned` names, or result.json, would replace an input.
  OutputFolder(std::filesystem::path folder, std::vector<std::filesystem::path> inputs,
               const std::vector<std::filesystem::path>& planned);
  /// For a rank that writes nothing: it has only its path.
  explicit OutputFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  const std::filesystem::path& path() const { return folder_; }
  /// Where to write.
  const std::filesystem::path& staging() const { return staging_; }

  /// Adds the list of files to `result`, writes it as result.json, and moves all into place. The
  /// files that an earlier result.json lists are removed, so that none passes for a new result.
  /// Any other file that is in the way is renamed.
  void commit(nlohmann::ordered_json result);

 private:
  bool is_input(const std::filesystem::path& path) const;
  void check_target(const std::filesystem::path& name) const;
  void remove_stale(const std::vector<std::filesystem::path>& earlier,
                    const std::vector<std::filesystem::path>& fresh) const;
  void clean_up() noexcept;

  std::filesystem::path folder_, staging_;
  std::vector<std::filesystem::path> inputs_;
  std::vector<std::filesystem::path> created_;  // Deepest first.
  int staging_lock_ = -1;
};

}  // namespace fieldgrad::cli
