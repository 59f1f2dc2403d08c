// One simulation of the pulse, and its adjoint, serve all the sounds in each iteration.
#include <fmt/format.h>

#include <numbers>

#include "design/cone_filter.hpp"
#include "fdrnn/analog/sounds.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/layers.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/solvers/optimisers.hpp"

namespace fieldgrad {
namespace {

constexpr double poor_accuracy = 0.75;
using std::numbers::pi;

// The threshold steepens from the first to the second. In the last share of the iterations the
// waves cross two materials, and only the gradient sees a slope.
constexpr double first_steepness = 4, last_steepness = 300, binary_share = 0.2;
// Adam's, which falls as the threshold steepens.
constexpr double first_rate = 0.05, last_rate = 0.01;
// The loss takes the energies to this power. That keeps their order, and spends the design on the
// sounds that are in doubt.
constexpr double sharpness = 8;
// The traces fade over this last share of the run, and the energy that they lose there is charged
// for, so that nothing is gained by holding waves back past the end.
constexpr double fading_share = 0.3, ringing_cost = 10;

Tensor table(const Device& device, Index rows, Index columns,
             const std::function<double(Index, Index)>& entry) {
  std::vector<double> values(rows * columns);
  for (Index n = 0; n < rows * columns; ++n) values[n] = entry(n / columns, n % columns);
  return Tensor::from(device, values).reshaped({rows, columns});
}

ConeFilter blur_of(const TrainingPlan& plan, const Device& device) {
  const Extents points{static_cast<int>(plan.points[0]), static_cast<int>(plan.points[1])};
  const double radius = std::max(plan.filter_radius / plan.design.spacing, 1.0);
  return {points, {radius, radius, 1}, Tensor::full(device, {points.count()}, 1)};
}

// From the unknowns, which lie between -1 and 1, to each point's share of the second material.
class Region {
 public:
  Region(const TrainingPlan& plan, const Device& device)
      : plan_(plan), blur_(blur_of(plan, device)) {}

  Var grey(const Var& unknowns, double steepness) const {
    return placed(sigmoid(steepness * blur_(unknowns)));
  }

  Var binary(const Tensor& unknowns) const {
    const auto filled = [&](double value) {
      return Tensor::full(unknowns.device(), unknowns.shape(), value);
    };
    return placed(select(relu(blur_(unknowns)).value(), filled(1), filled(0)));
  }

 private:
  Var placed(const Var& shares) const {
    Var map = reshape(shares, {plan_.points[1], plan_.points[0]});
    for (int axis = 0; axis < 2; ++axis) {
      const Index before = plan_.first[1 - axis];
      map = pad(map, axis, before,
                plan_.design.material.shape()[axis] - before - plan_.points[1 - axis]);
    }
    return map;
  }

  const TrainingPlan& plan_;
  ConeFilter blur_;
};

// From the probes' traces to the cross-entropy, in which every class weighs the same.
class Loss {
 public:
  Loss(const TrainingPlan& plan, const std::vector<Sound>& sounds, const Device& device,
       const std::function<void()>& activity) {
    const Index samples = plan.samples, classes = std::ssize(plan.counts);
    // Twice the traces' length gives every lag its own place, so the sum over bins is exact.
    const auto phase = [&](Index n, Index bin) {
      return pi * static_cast<double>(n * bin) / static_cast<double>(samples);
    };
    cosines_ = table(device, samples, samples + 1,
                     [&](Index n, Index bin) { return std::cos(phase(n, bin)); });
    sines_ = table(device, samples, samples + 1,
                   [&](Index n, Index bin) { return std::sin(phase(n, bin)); });
    fade_ = table(device, 1, samples, [&](Index /*row*/, Index n) {
      const double left = 1 - static_cast<double>(n) / static_cast<double>(samples);
      return std::sin(pi / 2 * std::min(left / fading_share, 1.0));
    });

    std::vector<std::vector<double>> lagged;
    std::vector<Index> labels;
    for (const Sound& sound : sounds) {
      lagged.push_back(analog::autocorrelation(analog::resampled(sound, plan.design), samples));
      labels.push_back(static_cast<Index>(analog::class_of(sound, plan.design.classes)));
      activity();
    }
    const Tensor of_lags = table(device, std::ssize(sounds), samples, [&](Index sound, Index lag) {
      return lag == 0 ? 1 : 2 * lagged[sound][lag] / lagged[sound][0];
    });
    const Tensor of_bins = table(device, 1, samples + 1, [&](Index /*row*/, Index bin) {
      return bin % samples == 0 ? 0.5 : 1;
    });
    spectra_ = rotate_axes(matmul(of_lags, cosines_) * of_bins, 1);
    weights_ = table(device, classes, std::ssize(sounds), [&](Index probe, Index sound) {
      return labels[sound] == probe ? 1 / static_cast<double>(classes * plan.counts[probe]) : 0;
    });
  }

  // `traces` is (probe, sample).
  Var operator()(const Var& traces) const {
    const Var kept = traces * fade_;
    const Var energy = energies(kept), lost = sum(energies(traces - kept), 0);
    const Var total = sum(energy, 0);
    const Var shares = energy / total;
    return sum(weights_ * (log(sum(pow(shares, sharpness), 0)) - sharpness * log(shares) +
                           ringing_cost * lost / total));
  }

 private:
  // (probe, sound), up to a factor for each sound.
  Var energies(const Var& traces) const {
    return matmul(square(matmul(traces, cosines_)) + square(matmul(traces, sines_)), spectra_);
  }

  Var cosines_, sines_;  // (sample, bin)
  Var fade_;
  Var spectra_;  // (bin, sound)
  Var weights_;  // (probe, sound)
};

}  // namespace

Trained train_classifier(const std::vector<Sound>& train, const std::vector<Sound>& test,
                         const Device& device, const TrainOptions& options) {
  const TrainingPlan plan = plan_training(train, test, options);
  const std::function<void()> activity = options.activity ? options.activity : [] {};
  const WaveOptions waves{.fastest = std::ranges::max(options.velocities),
                          .progress = [&](double /*share*/) { activity(); }};
  const WaveNetwork network(plan.design.survey(plan.samples), device, waves);
  const Region region(plan, device);
  const Loss loss(plan, train, device, activity);
  const auto loss_of = [&](const Var& shares) {
    const auto [first, second] = options.velocities;
    const Var traces =
        network.propagate({.velocity = affine(shares, second - first, first)}).traces;
    return loss(reshape(cast(traces, Type::float64), {std::ssize(plan.counts), plan.samples}));
  };

  const auto filled = [&](double value) {
    return Tensor::full(device, {plan.points[0] * plan.points[1]}, value);
  };
  Adam adam(filled(0), {.square_momentum = 0.99, .bounds = {filled(-1), filled(1)}});
  const auto grey_iterations = static_cast<int>((1 - binary_share) * options.iterations);
  std::vector<double> history;
  Var best;
  double least = INFINITY;
  for (int n = 0; n < options.iterations; ++n) {
    const double done = std::min((n + 1.0) / (grey_iterations + 1), 1.0);
    const double steepness = first_steepness * std::pow(last_steepness / first_steepness, done);
    adam.options.rate = first_rate * std::pow(last_rate / first_rate, done);
    Var binary;
    if (n >= grey_iterations) {
      binary = region.binary(adam.x());
      adam.options.rate *=
          static_cast<double>(options.iterations - n) / (options.iterations - grey_iterations);
    }
    const double value = history.emplace_back(adam.step([&](const Var& unknowns) {
      const Var grey = region.grey(unknowns, steepness);
      return loss_of(binary ? binary + (grey - grey.value()) : grey);
    }));
    if (!std::isfinite(value))
      throw ConvergenceError("the loss is not finite; check that the sounds lie within the band");
    if (binary && value < least) {
      least = value;
      best = binary;
    }
    if (options.progress) options.progress(n + 1, value);
  }

  Design design = plan.design;
  const std::vector<double> shares = best.value().to_vector();
  design.material =
      NdArray(design.material.shape(), std::vector<std::uint8_t>(shares.begin(), shares.end()));
  const Classifier classifier(design, device, waves.progress);
  Trained trained{plan, classifier, classifier.score(train, activity),
                  classifier.score(test, activity), history};
  if (trained.train.accuracy < poor_accuracy)
    trained.plan.notes.push_back(fmt::format(
        "The design gets only {:.0f}% of its own training set right. It tells sounds apart by "
        "their spectra from about {:.3g} to {:.3g}; if they differ elsewhere, set [design] "
        "highest_frequency, or a larger size.",
        100 * trained.train.accuracy, design.highest_frequency / 10, design.highest_frequency));
  return trained;
}

}  // namespace fieldgrad
