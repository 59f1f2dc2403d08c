// A trained network that corrects each step of a coarse scheme in time. See
// docs/learned-iterations.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "fieldgrad/autodiff/tape.hpp"

namespace fieldgrad {

/// From one state to another, by operations of the tape. States are float64, of shape
/// (channel, [z,] [y,] x).
using StateMap = std::function<Var(const Var&)>;

struct CoarseScheme {
  /// One step in time.
  StateMap step;
  /// Of the state's shape: one where a value may be corrected, and zero where it is held or void.
  Tensor free;
};

struct FineScheme {
  /// Covers the time of one coarse step, in as many steps of its own as it needs.
  StateMap step;
  /// From its state to the coarse scheme's. Empty if they share a grid.
  StateMap coarsen{};
};

/// What the channels do when the grid is mirrored, or its axes are swapped. With `vectors`, each
/// run of as many channels as there are axes is a vector. `none` assumes nothing.
enum class ChannelSymmetry { none, scalars, vectors };

struct CorrectorTraining {
  /// The most steps of L-BFGS.
  int steps = 100;
  /// How many coarse steps each initial state is followed through.
  int rollout = 16;
  /// How many steps white noise is followed through, to keep it from growing.
  int horizon = 64;
  ChannelSymmetry symmetry = ChannelSymmetry::none;
  std::uint64_t seed = 0;
  /// Called with each step and its loss. It may throw to stop the work.
  std::function<void(int, double)> progress{};
};

/// It is linear, has no bias, and acts on the change that a step makes, so the scheme keeps its
/// steady states whatever it has learned.
class StepCorrector {
 public:
  /// Untrained, and so without effect. It applies `blocks` residual blocks after each step.
  StepCorrector(int channels, int dimension, int blocks = 2,
                const Device& device = Device::automatic());

  /// Learns to follow the fine scheme from its `initial` states. Returns the error that is left,
  /// as a share of the plain scheme's. Throws ConvergenceError if a rollout is not finite. Whatever
  /// it throws, it keeps the best filters so far.
  double train(const CoarseScheme& coarse, const FineScheme& fine,
               const std::vector<Tensor>& initial, const CorrectorTraining& options = {});

  /// The corrected step, on the tape. The grid may have any extents, but needs the spacing, the
  /// time step and the material of the training.
  StateMap corrected(const CoarseScheme& coarse) const;

  /// Of shape (block, channel, channel, [3,] [3,] 3).
  const Tensor& filters() const { return filters_; }

  void save(const std::filesystem::path& path) const;
  /// Throws InputError for a damaged or foreign file.
  static StepCorrector load(const std::filesystem::path& path,
                            const Device& device = Device::automatic());

 private:
  explicit StepCorrector(Tensor filters) : filters_(std::move(filters)) {}

  Tensor filters_;
};

}  // namespace fieldgrad
