#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace fieldgrad::cli {

class Ranks;

/// An empty `output` means a folder under results/, beside the problem file.
void run(const std::filesystem::path& file, const std::filesystem::path& output,
         const std::string& device, Ranks& ranks);

void check(const std::filesystem::path& file, const std::string& device_name);

/// Prints a table of what a trained model makes of each input.
void predict(const std::filesystem::path& model, const std::vector<std::filesystem::path>& inputs,
             const std::string& device_name, const std::filesystem::path& output, bool extrapolate);

}  // namespace fieldgrad::cli
