// `optimize`.
#pragma once

#include "cli/session.hpp"

namespace fieldgrad::cli {

/// The names that could replace an input.
std::vector<std::filesystem::path> planned_design_files();

void run_design(Session& session);
void check_design(const Job& job, const Device& device);

}  // namespace fieldgrad::cli
