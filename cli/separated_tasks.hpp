// Separated solutions: solving, checking, and evaluating a saved one.
#pragma once

#include "cli/session.hpp"

namespace fieldgrad::cli {

std::vector<std::filesystem::path> planned_separated_files(const Job& job);
void run_separated(Session& session);
void check_separated(const Job& job);

/// Prints a CSV table, with a row for each combination of the values in `arguments`. Each of those
/// is such as "x=0.1,0.2".
void tabulate(const SeparatedModel& model, const std::vector<std::filesystem::path>& arguments);

}  // namespace fieldgrad::cli
