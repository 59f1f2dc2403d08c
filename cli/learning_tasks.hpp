// task = "train", for a job that has a learner.
#pragma once

#include "cli/session.hpp"

namespace fieldgrad::cli {

std::vector<std::filesystem::path> planned_learning_files(const Job& job);
void run_learning(Session& session);
void check_learning(const Job& job, const Device& device);

}  // namespace fieldgrad::cli
