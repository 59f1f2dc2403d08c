#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "fieldgrad/fenn/homogenize.hpp"

namespace fieldgrad::cli {

enum class Task { solve, homogenize };

struct OutputChoice {
  std::vector<Field> fields;
  bool npy = true, vti = true, png = true;
  Field picture = Field::von_mises;
};

/// All that a problem file says.
struct Job {
  std::filesystem::path file;
  Task task = Task::solve;
  Problem problem;
  /// Only its solver's options apply to `solve`.
  HomogenizeOptions options;
  OutputChoice output;
  /// Every file and folder that was read.
  std::vector<std::filesystem::path> inputs;
};

/// Reads it, and the files that it names. Throws InputError or ResourceError.
Job read_job(const std::filesystem::path& file);

std::string_view name_of(Task task);
std::string_view name_of(Physics physics);

}  // namespace fieldgrad::cli
