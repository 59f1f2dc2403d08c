#pragma once

#include <chrono>
#include <filesystem>

#include "fieldgrad/solvers/optimisers.hpp"

namespace fieldgrad {

/// Keeps a long computation's last whole state, and saves it now and then. With an empty path it
/// does nothing.
class Checkpoint {
 public:
  /// `fingerprint` holds numbers that differ for any other computation.
  Checkpoint(std::filesystem::path path, std::vector<double> fingerprint);

  /// What was saved for this computation, if anything. Another's file is set aside. Either is
  /// noted. Throws InputError if the file is damaged. In a team the first rank reads for all, and
  /// from then on it alone saves.
  OptimiserState load(const Device& device, std::vector<std::string>& notes);

  /// Saves it if that is due.
  void keep(OptimiserState state);
  /// Saves what was last kept.
  void save();

 private:
  OptimiserState read(const Device& device, std::vector<std::string>& notes) const;

  std::filesystem::path path_;
  std::vector<double> fingerprint_;
  OptimiserState kept_;
  std::chrono::steady_clock::time_point due_;
};

/// Adds one state to another, with a prefix on its names.
void nest(OptimiserState& outer, const std::string& prefix, const OptimiserState& inner);
OptimiserState unnest(const OptimiserState& outer, const std::string& prefix);

}  // namespace fieldgrad
