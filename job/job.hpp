#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "fieldgrad/design/optimize.hpp"
#include "fieldgrad/fdrnn/classifier.hpp"
#include "fieldgrad/fdrnn/inversion.hpp"
#include "fieldgrad/fenn/homogenize.hpp"
#include "fieldgrad/fenn/identify.hpp"
#include "fieldgrad/hidenn/adapt.hpp"
#include "fieldgrad/hidenn/convolution.hpp"
#include "job/separated_job.hpp"

namespace fieldgrad {

enum class Task { solve, homogenize, identify, gradient, adapt, simulate, train, optimize };

/// Whether it has unknowns and measurements.
inline bool fits(Task task) { return task == Task::identify || task == Task::gradient; }

/// In the order of Unknown::Kind.
inline const std::vector<std::string_view> kind_names{"constant", "field", "network"};

struct OutputChoice {
  std::vector<Field> fields;
  bool npy = true, vtk = true, png = true, segy = false;
  Field picture = Field::von_mises;
};

struct WaveJob {
  Survey survey;
  MeasuredTraces measured;
  InversionOptions options;
  Index snapshots = 0;
  /// On the files that were read.
  std::vector<std::string> notes;
};

struct TrainingJob {
  std::vector<Sound> train, test;
  TrainOptions options;
};

class Learner;

/// All that a problem file says.
struct Job {
  std::filesystem::path file;
  Task task = Task::solve;
  Problem problem;
  /// Empty if the problem is on a grid.
  Mesh mesh;
  /// If there is one of these, it takes the place of the problem.
  std::optional<WaveJob> waves;
  std::optional<TrainingJob> training;
  /// Of order zero for linear elements.
  Basis basis;
  /// Its solver's options apply to every task.
  HomogenizeOptions options;
  std::vector<Unknown> unknowns;
  std::vector<Experiment> experiments;
  /// For each experiment, the length of one unit of its file of points.
  std::vector<double> point_scales;
  Method method = Method::measurements;
  FitOptions fit;
  AdaptOptions adapt;
  OptimizeOptions design;
  OutputChoice output;
  /// Every file and folder that was read.
  std::vector<std::filesystem::path> inputs;
  /// If there is one, the problem is solved in separated form.
  std::optional<SeparatedJob> separated;
  /// If there is one, it does the task.
  std::shared_ptr<const Learner> learner;

  /// Calls `work` with the arguments that the library's tasks start with.
  template <class Work>
  auto on_domain(const Work& work) const {
    return mesh ? work(mesh, problem) : work(problem);
  }

  /// The same for `solve`, which may have a basis.
  template <class Work>
  auto on_elements(const Work& work) const {
    return basis.order > 0 ? work(problem, basis) : on_domain(work);
  }

  AdaptOptions adapt_options() const {
    AdaptOptions all = adapt;
    all.solver = options.solver;
    return all;
  }
  IdentifyOptions identify_options() const { return {method, fit, options.solver}; }
};

/// Reads it, and the files that it names. Throws InputError or ResourceError.
Job read_job(const std::filesystem::path& file);

struct Statement;
Job read_job(const Statement& statement);

/// Without the fields that depend on a value which the data leave open.
OutputChoice meaningful(OutputChoice choice, const Job& job, const Identification& result);

std::string_view name_of(Task task);
std::string_view physics_of(const Job& job);

}  // namespace fieldgrad
