#pragma once

#include "job/entry.hpp"
#include "job/job.hpp"

namespace fieldgrad {

/// Reads the parts of a problem file that may name other files or be unknown, and notes both in
/// the job.
class ProblemReader {
 public:
  explicit ProblemReader(Job& job) : job_(job), problem_(job.problem) {}
  ProblemReader(const ProblemReader&) = delete;
  ProblemReader& operator=(const ProblemReader&) = delete;

  /// The materials must have been read.
  void read_grid(const Entry& grid);
  /// It leaves `own_keys` to the caller.
  Material material(const Entry& entry, std::vector<std::string_view> own_keys = {});
  Fix fix(const Entry& entry);
  Load load(const Entry& entry);
  Selection selection(const Entry& entry);

  /// Each takes a path, or { file = path }.
  std::filesystem::path input(const Entry& entry);
  NdArray array(const Entry& file);
  Value value(const Entry& entry);
  std::vector<Value> vector(const Entry& entry);
  /// One that parameters may set.
  double number(const Entry& entry);

  /// From then on, `number` notes each expression by its key, and returns a stand-in.
  void keep_formulas() { keeps_formulas_ = true; }
  const std::map<std::string, std::string>& formulas() const { return formulas_; }

 private:
  /// The entry itself, unless it is an unknown.
  Entry start_of(const Entry& entry);
  void scalar_or_tensor(const Entry& entry, Value& scalar, Matrix& tensor);
  Orthotropic orthotropic(const Entry& entry);
  Orientation orientation(const Entry& entry);
  void read_image_of(const Entry& grid);

  Job& job_;
  Problem& problem_;
  bool keeps_formulas_ = false;
  std::map<std::string, std::string> formulas_;
  Entry::ReadNumber number_ = [this](const Entry& entry) { return number(start_of(entry)); };
};

/// Reads all of a problem on a grid or a mesh. It leaves `own_keys` of the root to the caller.
void read_problem(const Entry& root, ProblemReader& reader, Job& job,
                  const std::vector<std::string_view>& own_keys = {});

/// Reads all of a wave task.
void read_survey(const Entry& root, ProblemReader& reader, Job& job);

/// Reads all of `train`, with its recordings.
void read_training(const Entry& root, ProblemReader& reader, Job& job);

/// If [basis] has modes or a tolerance, reads it, [parameters] and [output], and returns true.
bool read_separated(const Entry& root, ProblemReader& reader, Job& job);

/// Each reads keys that several tasks have.
void read_formats(const Entry& formats, Job& job);
void read_fit_options(const Entry& optimizer, FitOptions& options);

/// Reads [mesh], if there is one, and `area`.
void read_mesh(const Entry& root, ProblemReader& reader, Job& job);

/// Reads [exact] and, for `adapt`, [optimizer].
void read_adaptation(const Entry& root, ProblemReader& reader, Job& job);

/// Reads [design], each [[load_case]] and [optimizer]. For other tasks it refuses the first two.
void read_optimization(const Entry& root, ProblemReader& reader, Job& job);

/// Reads [measured] or each [[experiment]], and [optimizer]. The problem must have been read.
void read_identification(const Entry& root, ProblemReader& reader, Job& job);

}  // namespace fieldgrad
