#include "fieldgrad/surrogate/corrector.hpp"

#include "autodiff/operands.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/autodiff/sparse.hpp"
#include "surrogate/iteration/residual_network.hpp"

namespace fieldgrad {
namespace {

using residual::channels_of, residual::dimension_of;

constexpr ModelKind model_kind{"step-corrector", 1};
constexpr int most_channels = 64, most_blocks = 64;
// Blocks that started alike would stay alike.
constexpr double starting_noise = 1e-3;
constexpr double noise_share = 1e-3, negligible_noise = 1e-6;

Tensor untrained(int channels, int dimension, int blocks, const Device& device) {
  if (channels < 1 || channels > most_channels || dimension < 1 || dimension > 3 || blocks < 1 ||
      blocks > most_blocks) {
    throw UsageError(
        fmt::format("StepCorrector: it needs 1 to {} channels, 1 to 3 axes, and 1 to {} blocks",
                    most_channels, most_blocks));
  }
  return residual::plain_filters(device, blocks, channels, dimension, 0);
}

// Surrounds each channel with its mirror image, one node deep. With zeros there, the filters would
// see a jump at every free side.
LinearMap mirroring(const Device& device, const Shape& shape) {
  Shape padded = shape;
  std::vector<Index> sources{0};
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    padded[axis] += 2;
    const Index last = shape[axis] - 1;
    std::vector<Index> longer;
    for (const Index source : sources) {
      for (Index n = -1; n <= last + 1; ++n)
        longer.push_back(source * shape[axis] + last - std::abs(last - std::abs(n)));
    }
    sources = std::move(longer);
  }
  padded.insert(padded.begin(), 1);
  std::vector<SparseMap::Entry> entries;
  entries.reserve(sources.size());
  for (const Index source : sources) entries.push_back({std::ssize(entries), source});
  const Index nodes = *std::ranges::max_element(sources) + 1;
  return [=, map = SparseMap(device, std::ssize(entries), nodes, entries)](const Var& x) {
    return reshape(map(reshape(x, {padded[1], nodes})), padded);
  };
}

class CorrectedStep {
 public:
  CorrectedStep(CoarseScheme scheme, const Tensor& filters) : scheme_(std::move(scheme)) {
    const Shape& shape = scheme_.free.shape();
    if (!scheme_.step || std::ssize(shape) != dimension_of(filters) + 1 ||
        shape[0] != channels_of(filters) ||
        std::any_of(shape.begin() + 1, shape.end(), [](Index extent) { return extent < 2; })) {
      throw UsageError(fmt::format(
          "StepCorrector: the coarse scheme needs a step, and `free` with {} channels and {} more "
          "axes of at least 2 nodes; it has shape {}",
          channels_of(filters), dimension_of(filters), describe_shape(shape)));
    }
    expect_alike("StepCorrector: `free`", scheme_.free, filters);
    mirror_ = mirroring(filters.device(), shape);
  }

  StateMap with(const Var& filters) const {
    const LinearMap leave = [free = scheme_.free](const Var& y) {
      return free * reshape(y, free.shape());
    };
    std::vector<residual::Block> blocks;
    blocks.reserve(filters.shape()[0]);
    for (Index n = 0; n < filters.shape()[0]; ++n)
      blocks.push_back({mirror_, leave, row(filters, n)});
    return [blocks, scheme = scheme_](const Var& state) {
      expect_shape("StepCorrector: the state", state, scheme.free.shape());
      const Var next = scheme.step(state);
      expect_shape("StepCorrector: the coarse step's result", next, state.shape());
      return state + residual::through_blocks(blocks, next - state, Padding::valid);
    };
  }

 private:
  CoarseScheme scheme_;
  LinearMap mirror_;
};

// Of shape (channel, 1, ...).
Var sum_by_channel(const Var& state) {
  Shape shape(state.shape().size(), 1);
  shape[0] = state.shape()[0];
  return sum_to(state, shape);
}

// For each channel, the squared distance of rollouts from the states that follow their first.
Var misfit(const StateMap& step, const std::vector<std::vector<Tensor>>& references) {
  Var squares;
  for (const std::vector<Tensor>& states : references) {
    Var state = states.front();
    for (std::size_t n = 1; n < states.size(); ++n) {
      state = step(state);
      accumulate(squares, square(state - states[n]));
    }
  }
  return sum_by_channel(squares);
}

// For each channel, the squared distance of two states after that many steps.
Var separation(const StateMap& step, Var one, Var other, int steps) {
  for (int n = 0; n < steps; ++n) {
    one = step(one);
    other = step(other);
  }
  return sum_by_channel(square(one - other));
}

// The mean over the channels of their ratios, so that units do not matter.
Var relative(const Var& squares, const Tensor& plain) {
  return mean(squares * select(plain, 1 / plain, plain));
}

}  // namespace

StepCorrector::StepCorrector(int channels, int dimension, int blocks, const Device& device)
    : filters_(untrained(channels, dimension, blocks, device)) {}

StateMap StepCorrector::corrected(const CoarseScheme& coarse) const {
  return CorrectedStep(coarse, filters_).with(filters_);
}

double StepCorrector::train(const CoarseScheme& coarse, const FineScheme& fine,
                            const std::vector<Tensor>& initial, const CorrectorTraining& options) {
  if (!fine.step || initial.empty() || options.steps < 0 || options.rollout < 1 ||
      options.horizon < 0) {
    throw UsageError(
        "StepCorrector::train: it needs a fine step, an initial state, a rollout of at least 1, "
        "and steps and a horizon of at least 0");
  }
  if (options.symmetry == ChannelSymmetry::vectors &&
      channels_of(filters_) % dimension_of(filters_) != 0)
    throw UsageError("StepCorrector::train: vectors need a multiple of the axes as channels");
  const CorrectedStep step(coarse, filters_);
  std::vector<std::vector<Tensor>> references;
  for (Tensor state : initial) {
    std::vector<Tensor>& states = references.emplace_back();
    for (int n = 0; n <= options.rollout; ++n) {
      if (n > 0) state = fine.step(state).value();
      states.push_back(fine.coarsen ? fine.coarsen(state).value() : state);
      expect_shape("StepCorrector::train: a coarsened fine state", states.back(),
                   coarse.free.shape());
    }
  }
  const Tensor plain = misfit(coarse.step, references).value();
  if (sum(plain).item() == 0) return 0;

  // Smooth states say nothing of short waves, which a filter fitted to them alone may amplify. So
  // the loss also counts what is left of white noise, against what the plain scheme leaves.
  const Device device = filters_.device();
  const Tensor start = references.front().back();
  const Var noise = noise_share * sqrt(sum_by_channel(square(start)) / start.size()) * coarse.free *
                    Tensor::random(device, start.shape(), options.seed);
  const Var shaken = start + noise;
  const Tensor allowed = (separation(coarse.step, start, shaken, options.horizon) +
                          negligible_noise * sum_by_channel(square(noise)))
                             .value();
  const auto loss = [&](const Var& filters) {
    const StateMap corrected_step = step.with(filters);
    const Var growth =
        relative(separation(corrected_step, start, shaken, options.horizon), allowed);
    return log(relative(misfit(corrected_step, references), plain)) + log(1 + square(growth));
  };
  const Var first =
      filters_ + starting_noise * Tensor::random(device, filters_.shape(), options.seed);
  residual::fit(filters_, first.value(), residual::symmetriser(filters_, options.symmetry), loss,
                options.steps, options.progress);
  return std::sqrt(relative(misfit(step.with(filters_), references), plain).item());
}

void StepCorrector::save(const std::filesystem::path& path) const {
  residual::save_filters(path, model_kind, filters_);
}

StepCorrector StepCorrector::load(const std::filesystem::path& path, const Device& device) {
  return StepCorrector(residual::load_filters(path, model_kind, device));
}

}  // namespace fieldgrad
