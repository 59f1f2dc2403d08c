// The files of `identify` and `gradient`.
#pragma once

#include "job/job.hpp"

namespace fieldgrad::cli {

/// Within the output folder. It is empty if there is only one experiment.
std::filesystem::path experiment_folder(const Job& job, std::size_t experiment);

/// The names that could replace an input.
std::vector<std::filesystem::path> planned_fit_files(const Job& job);

void write_networks(const FitResult& result, const std::filesystem::path& folder);

/// Writes the maps, the residuals, the networks and their pictures, and names the main picture.
/// `grid` is empty for a mesh.
std::string write_fit(const Job& job, const Grid& grid, const Identification& result,
                      const std::filesystem::path& folder, const std::string& title);

}  // namespace fieldgrad::cli
