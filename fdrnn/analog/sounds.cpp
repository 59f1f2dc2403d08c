#include "fdrnn/analog/sounds.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <numbers>
#include <numeric>
#include <unsupported/Eigen/FFT>

#include "fdrnn/signals.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace analog {
namespace {

// Of the windowed sinc, in its zeros. Its stop band is 80 dB down.
constexpr int reach = 16, table_steps = 512;
constexpr double kaiser_beta = 8;
// Of the highest frequency: where the pulse has fallen to half.
constexpr double pulse_edge = 0.95;
constexpr double most_samples = 1e8;
// Of the highest frequency over a sound's rate. The work for each of its samples grows with it.
constexpr double widest_gap = 100;
// Of the spectra from which the band is chosen. Noise is what lies within a margin of the median.
constexpr double frame_seconds = 0.03, kept_energy = 0.99, noise_margin = 4;

// From a table, as each value takes a series.
double kernel(double x) {
  static const std::vector<double> table = [] {
    std::vector<double> values((reach + 1) * table_steps);
    for (std::size_t n = 0; n < values.size(); ++n)
      values[n] = windowed_sinc(static_cast<double>(n) / table_steps, reach, kaiser_beta);
    return values;
  }();
  const double place = std::abs(x) * table_steps;
  const auto below = static_cast<Index>(place);
  return table[below] + (place - static_cast<double>(below)) * (table[below + 1] - table[below]);
}

std::vector<double> centred(const Sound& sound) {
  check_sound(sound);
  std::vector<double> values(sound.samples.begin(), sound.samples.end());
  const double mean =
      std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  for (double& value : values) value -= mean;
  return values;
}

Eigen::FFT<double>& fourier() {
  thread_local Eigen::FFT<double> kept({}, Eigen::FFT<double>::HalfSpectrum);
  return kept;
}

// Up to half the rate.
std::vector<std::complex<double>> power_of(const std::vector<double>& signal) {
  std::vector<std::complex<double>> spectrum;
  fourier().fwd(spectrum, signal);
  for (std::complex<double>& value : spectrum) value = std::norm(value);
  return spectrum;
}

// Welch's estimate, from frames that overlap by half.
std::vector<double> mean_power(const std::vector<double>& signal, Index width) {
  std::vector<double> window(width);
  for (Index n = 0; n < width; ++n)
    window[n] = std::pow(
        std::sin(std::numbers::pi * static_cast<double>(n) / static_cast<double>(width)), 2);
  std::vector<double> power(width / 2 + 1);
  std::vector<double> frame(width);
  for (Index first = -width / 2; first < std::ssize(signal); first += width / 2) {
    for (Index n = 0; n < width; ++n)
      frame[n] =
          first + n >= 0 && first + n < std::ssize(signal) ? window[n] * signal[first + n] : 0;
    const auto own = power_of(frame);
    for (std::size_t k = 0; k < power.size(); ++k) power[k] += own[k].real();
  }
  return power;
}

}  // namespace

const std::vector<double>& pulse() {
  static const std::vector<double> taps = [] {
    const double scale = 2 * pulse_edge / samples_per_period;
    const auto half = static_cast<int>(std::ceil(reach / scale));
    std::vector<double> values;
    for (int n = -half; n <= half + 1; ++n)
      values.push_back(windowed_sinc(scale * n, reach, kaiser_beta));
    std::adjacent_difference(values.begin(), values.end(), values.begin());
    return values;
  }();
  return taps;
}

std::vector<double> resampled(const Sound& sound, const Design& design) {
  const std::vector<double> given = centred(sound);
  // In the given samples: between two new ones, and between the kernel's zeros.
  const double stride = sound.rate / (samples_per_period * design.highest_frequency);
  const double width = std::max(stride, 1.0);
  const double margin = reach * width, end = static_cast<double>(given.size()) - 1;
  const double count = std::ceil((end + 2 * margin) / stride);
  if (count > most_samples)
    throw InputError(fmt::format(
        "{} is too long: at the rate {:g} it would take {} of the design, and the limit is {}",
        sound.name, sound.rate, counted(count, "sample"), with_commas(most_samples)));
  if (design.highest_frequency > widest_gap * sound.rate)
    throw InputError(fmt::format(
        "{} has the rate {:g}, but a design for frequencies up to {:g} needs at least {:g}",
        sound.name, sound.rate, design.highest_frequency, design.highest_frequency / widest_gap));
  std::vector<double> values(static_cast<std::size_t>(count));
  for (std::size_t n = 0; n < values.size(); ++n) {
    const double centre = static_cast<double>(n) * stride - margin, scale = 1 / width;
    const auto last = static_cast<Index>(std::min(centre + margin, end));
    for (auto k = static_cast<Index>(std::max(std::ceil(centre - margin), 0.0)); k <= last; ++k)
      values[n] += scale * given[k] * kernel(scale * (static_cast<double>(k) - centre));
  }
  return values;
}

std::vector<double> autocorrelation(std::span<const double> signal, Index lags) {
  std::vector<double> values(signal.begin(), signal.end());
  values.resize(std::bit_ceil(signal.size() + lags + 4));
  fourier().inv(values, power_of(values));
  return {values.begin(), values.begin() + lags};
}

double top_frequency(const Sound& sound) {
  const auto width = static_cast<Index>(
      std::bit_ceil(static_cast<std::size_t>(std::clamp(frame_seconds * sound.rate, 256., 8192.))));
  std::vector<double> power = mean_power(centred(sound), width);
  std::vector<double> sorted = power;
  std::ranges::sort(sorted);
  const double floor = noise_margin * sorted[sorted.size() / 2];
  // The pulse's power rises as the square of the frequency, and in 2D a probe's falls as one power.
  for (std::size_t k = 0; k < power.size(); ++k)
    power[k] = static_cast<double>(k) * std::max(power[k] - floor, 0.0);
  std::partial_sum(power.begin(), power.end(), power.begin());
  const double total = power.back();
  if (total == 0) return sound.rate / 2;
  const auto top = std::ranges::lower_bound(power, kept_energy * total) - power.begin();
  return static_cast<double>(top + 1) * sound.rate / static_cast<double>(width);
}

std::size_t class_of(const Sound& sound, const std::vector<std::string>& classes) {
  const auto found = std::ranges::find(classes, sound.label);
  if (found == classes.end())
    throw InputError(
        fmt::format("{} has the label {:?}, which no training recording has; the classes are {}",
                    sound.name, sound.label, fmt::join(classes, ", ")));
  return found - classes.begin();
}

}  // namespace analog

void check_sound(const Sound& sound) {
  const auto require = [&](bool holds, const std::string& predicate) {
    if (!holds) throw InputError((sound.name.empty() ? "a sound" : sound.name) + " " + predicate);
  };
  const std::vector<float>& samples = sound.samples;
  require(sound.rate > 0 && std::isfinite(sound.rate),
          fmt::format("has the rate {}, which must be positive", sound.rate));
  require(!samples.empty(), "has no samples");
  require(std::ranges::all_of(samples, [](float value) { return std::isfinite(value); }),
          "has samples that are not finite");
  require(std::ranges::adjacent_find(samples, std::not_equal_to{}) != samples.end(), "is silent");
}

}  // namespace fieldgrad
