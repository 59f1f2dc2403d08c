// The analog RNN (Hughes, Williamson, Minkov and Fan, 2019): a region of two materials that sends
// the waves of each class of sound to its own probe. See docs/analog-rnn.md.
#pragma once

#include "fieldgrad/fdrnn/network.hpp"
#include "fieldgrad/io/wav.hpp"

namespace fieldgrad {

/// Positions are (x, y), from the grid's first point.
struct Design {
  std::vector<std::string> classes{};
  /// uint8 of shape (y, x): which of the velocities each point has.
  NdArray material{};
  std::array<double, 2> velocities{};
  double spacing = 0;
  /// The source plays what lies below this.
  double highest_frequency = 0;
  std::array<double, 2> source{};
  /// One for each class.
  std::vector<std::array<double, 2>> probes{};

  /// On the grid's points, as float64.
  NdArray velocity() const;
  /// One shot, of the pulse that a single sample of a sound becomes.
  Survey survey(Index samples) const;
  /// The source's wavelet for a sound, at the survey's step. Throws InputError.
  std::vector<double> drive(const Sound& sound) const;
};

/// Throws ResourceError if the file cannot be written.
void write_design(const std::filesystem::path& path, const Design& design);
/// Throws InputError if the file is damaged, or is anything else.
Design read_design(const std::filesystem::path& path);

/// With each probe's class beside it.
void draw_design(const std::filesystem::path& path, const Design& design, const std::string& title);

/// Throws InputError, with its name, if it is empty, silent or not finite, or has no rate.
void check_sound(const Sound& sound);

struct Prediction {
  std::string name;
  /// Each probe's share of the sum of u^2 over all time.
  std::vector<double> probabilities;
  /// The class of the greatest.
  std::size_t best = 0;
};

struct Score {
  std::vector<Prediction> predictions;
  /// The true class of each.
  std::vector<std::size_t> labels;
  /// Counts, by true and then by predicted class.
  std::vector<std::vector<Index>> confusion;
  double accuracy = 0;
};

/// Its confusion matrix.
void draw_confusion(const std::filesystem::path& path, const Score& score,
                    const std::vector<std::string>& classes, const std::string& title);

class Classifier {
 public:
  /// Follows one pulse until it has rung down, after which no sound needs a simulation. `progress`
  /// is as in WaveOptions. Throws InputError, or ConvergenceError if it rings on.
  explicit Classifier(Design design, const Device& device = Device::automatic(),
                      const std::function<void(double)>& progress = {});

  const Design& design() const { return design_; }
  /// The samples that the pulse takes to ring down.
  Index ringing() const { return std::ssize(responses_.front()); }

  /// Each throws InputError. For `score`, every label must be a class.
  Prediction predict(const Sound& sound) const;
  Score score(const std::vector<Sound>& sounds, const std::function<void()>& progress = {}) const;

 private:
  Design design_;
  std::vector<std::vector<double>> responses_;  // The autocorrelation of each probe's trace.
};

/// Names and meanings are those of the problem file. What is left out follows from the sounds.
struct TrainOptions {
  /// Of the surroundings, and of the other material.
  std::array<double, 2> velocities{343, 171.5};
  std::optional<double> highest_frequency{};
  /// The region's sides: one number, or x and y.
  std::vector<double> size{};
  std::optional<double> filter_radius{};
  int iterations = 120;
  /// Called after each iteration with its loss, and often in between. Each may throw to stop.
  std::function<void(int, double)> progress{};
  std::function<void()> activity{};
  Sources sources{};
};

/// What training resolves to.
struct TrainingPlan {
  /// Still all of the first material.
  Design design;
  /// The points that are trained, as x and y: the first, and their number.
  std::array<Index, 2> first{}, points{};
  double filter_radius = 0;
  /// Of each iteration's simulation.
  Index samples = 0;
  /// The training sounds of each class.
  std::vector<Index> counts{};
  /// Sentences that the user should see.
  std::vector<std::string> notes{};
};

struct Trained {
  TrainingPlan plan;
  Classifier classifier;
  /// Both are of the design of two materials. The second is empty without test sounds.
  Score train, test;
  /// The loss in each iteration.
  std::vector<double> history;
};

/// The test sounds are only checked, and scored at the end. Throws InputError and ResourceError.
Trained train_classifier(const std::vector<Sound>& train, const std::vector<Sound>& test = {},
                         const Device& device = Device::automatic(),
                         const TrainOptions& options = {});

/// Makes its checks.
TrainingPlan plan_training(const std::vector<Sound>& train, const std::vector<Sound>& test = {},
                           const TrainOptions& options = {});

}  // namespace fieldgrad
