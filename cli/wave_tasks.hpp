// `simulate`, `gradient` and `identify` for waves.
#pragma once

#include "cli/session.hpp"

namespace fieldgrad::cli {

/// The names that could replace an input.
std::vector<std::filesystem::path> planned_wave_files(const Job& job);

void run_waves(Session& session);
void check_waves(const Job& job, const Device& device);

}  // namespace fieldgrad::cli
