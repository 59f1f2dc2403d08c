// The tables that `predict` takes, and what it prints and writes.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad::cli {

/// Of shape (rows, names): from one file of text or .npy, or else each combination of lists such as
/// "E=1,2", the first name's fastest. Throws InputError.
NdArray rows_of_arguments(const std::vector<std::string>& names,
                          const std::vector<std::filesystem::path>& arguments);

/// Throws ResourceError if it cannot.
void print_table(const std::string& text);

/// Lets `write` fill a folder, whose files then replace those of an earlier prediction in `output`.
/// Throws InputError if that holds the results of a run.
void write_prediction(const std::filesystem::path& output, const std::filesystem::path& model,
                      std::vector<std::filesystem::path> inputs,
                      const std::function<void(const std::filesystem::path&)>& write);

}  // namespace fieldgrad::cli
