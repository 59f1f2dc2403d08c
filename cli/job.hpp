#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "fieldgrad/fenn/identify.hpp"

namespace fieldgrad::cli {

enum class Task { solve, homogenize, identify, gradient };

/// Whether it has unknowns and measurements.
inline bool fits(Task task) { return task == Task::identify || task == Task::gradient; }

/// In the order of Unknown::Kind.
inline const std::vector<std::string_view> kind_names{"constant", "field", "network"};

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
  /// Its solver's options apply to every task.
  HomogenizeOptions options;
  std::vector<Unknown> unknowns;
  std::vector<Experiment> experiments;
  /// For each experiment, the length of one unit of its file of points.
  std::vector<double> point_scales;
  Method method = Method::measurements;
  FitOptions fit;
  OutputChoice output;
  /// Every file and folder that was read.
  std::vector<std::filesystem::path> inputs;

  IdentifyOptions identify_options() const { return {method, fit, options.solver}; }
};

/// Reads it, and the files that it names. Throws InputError or ResourceError.
Job read_job(const std::filesystem::path& file);

std::string_view name_of(Task task);
std::string_view name_of(Physics physics);

}  // namespace fieldgrad::cli
