#include <fmt/format.h>

#include <numeric>

#include "fdrnn/analog/sounds.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

// A run is doubled until no more than this share of any probe's energy lies in its second half.
constexpr double rung_down = 1e-5;
constexpr Index first_samples = 256, most_samples = Index{1} << 18;

double energy_of(std::span<const double> trace) {
  return std::inner_product(trace.begin(), trace.end(), trace.begin(), 0.0);
}

}  // namespace

Classifier::Classifier(Design design, const Device& device,
                       const std::function<void(double)>& progress)
    : design_(std::move(design)) {
  if (design_.material.shape().size() != 2 || design_.classes.size() < 2 ||
      design_.probes.size() != design_.classes.size())
    throw InputError("a design needs a map in 2D, two or more classes, and a probe for each");
  const WaveOptions options{.fastest = std::ranges::max(design_.velocities), .progress = progress};
  for (Index samples = first_samples; samples <= most_samples; samples *= 2) {
    const WaveNetwork network(design_.survey(samples), device, options);
    const std::vector<double> traces = network.propagate().traces.value().to_vector();
    responses_.clear();
    for (std::size_t probe = 0; probe < design_.probes.size(); ++probe) {
      const auto trace = std::span(traces).subspan(probe * samples, samples);
      if (energy_of(trace.last(samples / 2)) < rung_down * energy_of(trace))
        responses_.push_back(analog::autocorrelation(trace, samples));
    }
    if (responses_.size() == design_.probes.size()) return;
  }
  throw ConvergenceError(
      fmt::format("the design still rings after {}; train it with velocities that differ less",
                  counted(most_samples, "sample")));
}

Prediction Classifier::predict(const Sound& sound) const {
  const std::vector<double> signal = analog::resampled(sound, design_);
  std::vector<double> own =
      analog::autocorrelation(signal, std::min(ringing(), std::ssize(signal)));
  own[0] /= 2;  // The other lags stand for two each.
  std::vector<double> shares;
  shares.reserve(responses_.size());
  for (const std::vector<double>& response : responses_)
    shares.push_back(
        std::max(std::inner_product(own.begin(), own.end(), response.begin(), 0.0), 0.0));
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  if (!(total > 0))
    throw InputError(fmt::format("{} is silent below {:g}, the design's highest frequency",
                                 sound.name, design_.highest_frequency));
  for (double& share : shares) share /= total;
  return {sound.name, shares,
          static_cast<std::size_t>(std::ranges::max_element(shares) - shares.begin())};
}

Score Classifier::score(const std::vector<Sound>& sounds,
                        const std::function<void()>& progress) const {
  Score score;
  score.confusion.assign(design_.classes.size(), std::vector<Index>(design_.classes.size()));
  double right = 0;
  for (const Sound& sound : sounds) {
    const std::size_t label = score.labels.emplace_back(analog::class_of(sound, design_.classes));
    const std::size_t best = score.predictions.emplace_back(predict(sound)).best;
    ++score.confusion[label][best];
    right += label == best ? 1 : 0;
    if (progress) progress();
  }
  score.accuracy = right / static_cast<double>(sounds.size());
  return score;
}

}  // namespace fieldgrad
