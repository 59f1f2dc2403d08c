// An equation dy/dt = N(y) learned from trajectories. See docs/neural-odes.md.
#pragma once

#include <cmath>
#include <filesystem>
#include <optional>

#include "fieldgrad/autodiff/network.hpp"
#include "fieldgrad/surrogate/ode.hpp"

namespace fieldgrad {

/// A trained model. It takes and gives numbers in the units of its data.
class NeuralOde {
 public:
  struct Parts;

  explicit NeuralOde(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

  /// Throws InputError unless `save` wrote it.
  static NeuralOde load(const std::filesystem::path& file, const Device& device);
  static bool is_in(const std::filesystem::path& file);
  void save(const std::filesystem::path& file) const;

  /// Of one state: (component), or (component, [z,] [y,] x).
  const Shape& state_shape() const;
  /// Those of its data.
  const std::vector<double>& times() const;
  Index weight_count() const;
  /// For each axis of a convolutional model's grid, slowest first.
  const std::vector<bool>& periodic() const;

  /// From starts (trajectory, state...) at the first time, float64 (trajectory, time, state...). A
  /// single state gives (time, state...). Throws InputError for a start well outside the range of
  /// the training data unless it may `extrapolate`, and ConvergenceError as `integrate` does.
  /// `activity` is called often, and may throw to stop it.
  NdArray predict(const NdArray& starts, const std::vector<double>& times, bool extrapolate = false,
                  const std::function<void()>& activity = {}) const;

 private:
  std::shared_ptr<const Parts> parts_;
};

struct Trajectories {
  /// (trajectory, time, component), or for fields (trajectory, time, component, [z,] [y,] x).
  NdArray states;
  std::vector<double> times;
};

/// What is left empty or zero is chosen from the data.
struct NeuralOdeOptions {
  /// By default, if the states are fields.
  std::optional<bool> convolutional{};
  /// The widths of the hidden layers.
  std::vector<Index> layers{};
  /// The extent of the stencil that a convolutional network sees.
  Index filter = 0;
  std::optional<bool> periodic{};

  Index epochs = 0, batch = 0;
  double rate = 1e-2;
  std::uint64_t seed = 0;
  /// The shares of the trajectories that choose the model, and that judge it.
  double validation = 0.1, test = 0.15;

  /// With each epoch and its error. Either may throw to stop the work.
  std::function<void(int, double)> progress{};
  std::function<void()> activity{};
};

/// How training will go.
struct NeuralOdePlan {
  /// With nothing left open but `periodic`.
  NeuralOdeOptions options;
  /// The numbers of the trajectories.
  std::vector<Index> train, validation, test;
  /// Each sample of a batch is a window of up to so many intervals, each of `stride` times.
  Index window = 1, stride = 1;
  Index steps_per_epoch = 1;
};

/// Errors are root mean squares, with each component in units of its standard deviation.
struct TrainedNeuralOde {
  NeuralOde model;
  NeuralOdePlan plan;
  /// At some epochs, the error over windows of the validation trajectories. The model is the best.
  std::vector<double> epochs{}, validation_errors{};
  /// The test trajectories as predicted from their first states alone, and the error of each and of
  /// all. They are empty and NaN if the model cannot be integrated.
  NdArray predicted{};
  std::vector<double> test_errors{};
  double test_error = NAN;
  /// Why the training ended early or badly.
  std::string failure{};
  std::vector<std::string> notes{};
};

/// Both throw InputError. The first gives the model as it is before training.
std::pair<NeuralOde, NeuralOdePlan> plan_neural_ode(const Trajectories& data, const Device& device,
                                                    const NeuralOdeOptions& options = {});
TrainedNeuralOde train_neural_ode(const Trajectories& data, const Device& device,
                                  const NeuralOdeOptions& options = {});

/// A PNG picture of the test trajectory with the largest error, through its worst entry: against
/// time, or for a field along x.
void draw_worst(const std::filesystem::path& file, const Trajectories& data,
                const TrainedNeuralOde& trained, const std::string& title);

}  // namespace fieldgrad
