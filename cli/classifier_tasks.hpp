// `train` and `predict` for the analog RNN.
#pragma once

#include "cli/session.hpp"

namespace fieldgrad::cli {

/// The names that could replace an input.
std::vector<std::filesystem::path> planned_training_files();

void run_training(Session& session);
void check_training(const Job& job, const Device& device);

/// Prints a row for each file that can be read, and then throws InputError if any cannot.
void classify_files(const Design& design, const std::vector<std::filesystem::path>& inputs,
                    const Device& device);

}  // namespace fieldgrad::cli
