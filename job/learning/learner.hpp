// What task = "train" does for one kind of model. The program and Python both go through it.
#pragma once

#include <any>
#include <nlohmann/json.hpp>

#include "job/problem_reader.hpp"

namespace fieldgrad {

/// Headings with their texts, for people.
using Lines = std::vector<std::pair<std::string, std::string>>;

/// Each may throw to stop the work.
struct Watch {
  /// With each iteration and its loss. It may be empty.
  std::function<void(int, double)> progress;
  /// Often, with what is being done.
  std::function<void(const std::string&)> activity;
};

struct Learned {
  /// For result.json, after `heading`. Its "timings" are seconds that add up.
  nlohmann::ordered_json figures;
  Lines summary;
  std::vector<std::string> notes;
  /// The library's own object.
  std::any model;
  std::function<void(const std::filesystem::path& file)> save;
  /// Writes the other files, and returns the name of the main picture.
  std::function<std::string(const std::filesystem::path& folder, const std::string& title,
                            const OutputChoice& choice)>
      write;
  /// Why the training ended early. The model is then the best until that point.
  std::string failure;
};

class Learner {
 public:
  Learner() = default;
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  virtual ~Learner() = default;

  virtual bool has_physics() const { return true; }
  /// Such as "135 nodes".
  virtual std::string domain(const Job& job) const = 0;
  /// Those beside the model that could replace an input.
  virtual std::vector<std::filesystem::path> files() const = 0;
  /// The samples that `train` shares among a team, after which it calls `dismiss_others`. Unless
  /// there are several, only the first of the program's ranks trains.
  virtual Index shared_samples() const { return 0; }
  /// Whether `auto` should take a GPU for it.
  virtual bool suits_gpu(const Job& /*job*/) const { return true; }
  /// Throws what training would throw for bad input, and says what the work is.
  virtual Lines check(const Job& job, const Device& device) const = 0;
  virtual Learned train(const Job& job, const Device& device, const Watch& watch) const = 0;
};

/// Each reads the whole file, and sets the job's learner.
void read_surrogate(const Entry& root, ProblemReader& reader, Job& job);
void read_material_network(const Entry& root, ProblemReader& reader, Job& job);
void read_neural_ode(const Entry& root, ProblemReader& reader, Job& job);

}  // namespace fieldgrad
