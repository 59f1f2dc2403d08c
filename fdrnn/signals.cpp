#include "fdrnn/signals.hpp"

#include <fmt/format.h>

#include <bit>
#include <numbers>
#include <numeric>
#include <unsupported/Eigen/FFT>

#include "fieldgrad/error.hpp"

namespace fieldgrad {
namespace {

using std::numbers::pi;
using Spectrum = Eigen::ArrayXcd;

// Interpolation in time is right to 1e-5 up to three quarters of Nyquist's frequency.
constexpr int time_reach = 16;
constexpr double time_beta = 11;
constexpr double band_edge = 0.05;
constexpr int butterworth_sections = 3;
// About so many rows tell the noise, and the wavelet.
constexpr Index rows_judged = 64, rows_matched = 2000;

Index length_of(const NdArray& rows) { return rows.shape().back(); }
Index count_of(const NdArray& rows) { return rows.size() / length_of(rows); }

std::span<double> row_of(const NdArray& rows, Index row) {
  return rows.values<double>().subspan(row * length_of(rows), length_of(rows));
}

// Rows are padded to at least twice their length, so that filters do not wrap around.
class Fourier {
 public:
  explicit Fourier(Index length)
      : padded_(2 * std::bit_ceil(static_cast<std::size_t>(length) + 1)) {
    transform_.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  }

  Index size() const { return std::ssize(padded_); }
  Index frequencies() const { return size() / 2 + 1; }

  Spectrum operator()(std::span<const double> row) {
    std::fill(std::ranges::copy(row, padded_.begin()).out, padded_.end(), 0);
    Spectrum spectrum(frequencies());
    transform_.fwd(spectrum.data(), padded_.data(), size());
    return spectrum;
  }

  void invert(const Spectrum& spectrum, std::span<double> row) {
    transform_.inv(padded_.data(), spectrum.data(), size());
    std::copy_n(padded_.begin(), row.size(), row.begin());
  }

 private:
  Eigen::FFT<double> transform_;
  std::vector<double> padded_;
};

void check(const Wavelet& wavelet, double step, const std::string& source) {
  if (wavelet.ricker.has_value() + wavelet.burst.has_value() + static_cast<bool>(wavelet.samples) !=
      1)
    throw InputError(
        source, "a wavelet needs one of ricker, burst and file, such as wavelet = { ricker = 10 }");
  if (const std::optional frequency = wavelet.ricker ? wavelet.ricker : wavelet.burst;
      frequency && !(*frequency > 0 && *frequency * step <= 0.25))
    throw InputError(source, fmt::format("a frequency of {} must be positive, and with step = {} "
                                         "at most {:g}; check the units, or shorten the step",
                                         *frequency, step, 0.25 / step));
  if (!(wavelet.cycles >= 1 && std::isfinite(wavelet.cycles + wavelet.delay.value_or(0))))
    throw InputError(source, "a wavelet's cycles must be at least 1, and its delay finite");
  if (wavelet.samples && (wavelet.samples.shape().size() != 1 || wavelet.samples.size() == 0))
    throw InputError(source, fmt::format("a wavelet of shape {} must be one row of samples",
                                         describe_shape(wavelet.samples.shape())));
  for (Index n = 0; wavelet.samples && n < wavelet.samples.size(); ++n) {
    if (!std::isfinite(wavelet.samples[n]))
      throw InputError(source,
                       fmt::format("sample {} of the wavelet is {}", n, wavelet.samples[n]));
  }
}

// Calls visit(sample, weight) for the value at a time in samples.
template <class Visit>
void interpolate(double time, Index samples, const Visit& visit) {
  if (!(time > -time_reach && time < static_cast<double>(samples + time_reach))) return;
  const auto below = static_cast<Index>(std::floor(time));
  for (Index n = std::max<Index>(below - time_reach + 1, 0);
       n < std::min(below + time_reach + 1, samples); ++n) {
    if (const double weight = windowed_sinc(time - static_cast<double>(n), time_reach, time_beta);
        weight != 0)
      visit(n, weight);
  }
}

double value_of(const Wavelet& wavelet, double time, double step) {
  if (wavelet.ricker) {
    const double square =
        std::pow(pi * *wavelet.ricker * (time - wavelet.delay.value_or(1.5 / *wavelet.ricker)), 2);
    return square > 200 ? 0 : (1 - 2 * square) * std::exp(-square);
  }
  time -= wavelet.delay.value_or(0);
  if (wavelet.burst) {
    const double cycle = *wavelet.burst * time;
    return cycle > 0 && cycle < wavelet.cycles
               ? std::sin(2 * pi * cycle) * std::pow(std::sin(pi * cycle / wavelet.cycles), 2)
               : 0;
  }
  double sum = 0;
  interpolate(time / step, wavelet.samples.size(),
              [&](Index n, double weight) { sum += weight * wavelet.samples[n]; });
  return sum;
}

PassBand band_of(const Wavelet& wavelet, double step) {
  if (wavelet.ricker) return {*wavelet.ricker, 2.4 * *wavelet.ricker};
  if (wavelet.burst) return {*wavelet.burst, (1 + 1.8 / wavelet.cycles) * *wavelet.burst};
  std::vector<double> samples(std::max<Index>(wavelet.samples.size(), 512));
  for (Index n = 0; n < wavelet.samples.size(); ++n) samples[n] = wavelet.samples[n];
  Fourier fourier(std::ssize(samples));
  const Eigen::ArrayXd sizes = fourier(samples).abs();
  Index peak = 0;
  Index highest = sizes.size() - 1;
  const double edge = band_edge * sizes.maxCoeff(&peak);
  while (highest > 0 && sizes[highest] <= edge) --highest;
  const double unit = 1 / (static_cast<double>(fourier.size()) * step);
  return {unit * static_cast<double>(peak), unit * static_cast<double>(highest)};
}

// The series of the modified Bessel function, at twice the root of its argument.
double bessel(double quarter_square) {
  double sum = 1;
  double term = 1;
  for (int k = 1; term > 1e-17 * sum; ++k) sum += term *= quarter_square / (k * k);
  return sum;
}

}  // namespace

double windowed_sinc(double x, int reach, double beta) {
  if (std::abs(x - std::round(x)) < 1e-9) return std::round(x) == 0 ? 1 : 0;
  if (std::abs(x) >= reach) return 0;
  return std::sin(pi * x) / (pi * x) * bessel(beta * beta / 4 * (1 - x * x / (reach * reach))) /
         bessel(beta * beta / 4);
}

NdArray wavelets_of(const Survey& survey, int substeps) {
  Index count = 0;
  for (const Shot& shot : survey.shots) count += std::ssize(shot.sources);
  const NdArray rows({count, survey.samples * substeps}, Type::float64);
  const Source* last = nullptr;
  Index row = 0;
  for (std::size_t s = 0; s < survey.shots.size(); ++s) {
    for (const Source& source : survey.shots[s].sources) {
      const std::span values = row_of(rows, row++);
      if (last != nullptr && !source.wavelet && !last->wavelet && source.delay == last->delay &&
          source.amplitude == last->amplitude) {
        std::ranges::copy(row_of(rows, row - 2), values.begin());
        continue;
      }
      last = &source;
      const std::string place = survey.sources(fmt::format("shot[{}]", s));
      const Wavelet& wavelet = source.wavelet ? source.wavelet : survey.wavelet;
      if (!std::isfinite(source.delay + source.amplitude))
        throw InputError(place, "a source's delay and amplitude must be finite");
      for (std::size_t n = 0; n < values.size(); ++n)
        values[n] =
            source.amplitude *
            value_of(wavelet, static_cast<double>(n) * survey.step / substeps - source.delay,
                     survey.step);
    }
  }
  return rows;
}

SparseMap upsampling(const Device& device, Index samples, int substeps, bool continues,
                     bool goes_on) {
  std::vector<SparseMap::Entry> entries;
  for (Index row = 0; row < samples * substeps; ++row)
    interpolate(
        time_reach + static_cast<double>(row) / substeps, samples + 2 * time_reach,
        [&](Index place, double weight) {
          const Index n = place - time_reach, end = std::clamp<Index>(n, 0, samples - 1);
          if (n == end) {
            entries.push_back({row, n, weight});
          } else if (n < 0 ? continues : goes_on) {
            entries.push_back({row, end, 2 * weight});
            entries.push_back({row, std::clamp<Index>(2 * end - n, 0, samples - 1), -weight});
          }
        });
  return {device, samples * substeps, samples, entries};
}

PassBand band_of(const Survey& survey) {
  PassBand all;
  const auto add = [&](const Wavelet& wavelet, const std::string& source) {
    check(wavelet, survey.step, source);
    const PassBand own = band_of(wavelet, survey.step);
    all = {std::max(all.peak, own.peak), std::max(all.highest, own.highest)};
  };
  if (survey.wavelet) add(survey.wavelet, survey.sources("wave.wavelet"));
  for (std::size_t s = 0; s < survey.shots.size(); ++s) {
    for (const Source& source : survey.shots[s].sources) {
      if (source.wavelet) add(source.wavelet, survey.sources(fmt::format("shot[{}].sources", s)));
      if (!source.wavelet && !survey.wavelet) check({}, survey.step, survey.sources("wave"));
    }
  }
  return all;
}

void low_pass(const NdArray& rows, double step, double frequency) {
  const double k = std::tan(pi * frequency * step);
  struct Section {
    double gain, first, second, near = 0, far = 0;
  };
  std::array<Section, butterworth_sections> at_rest{};
  for (int n = 0; n < butterworth_sections; ++n) {
    const double damping = 2 * std::sin(pi * (2 * n + 1) / (4 * butterworth_sections)),
                 norm = 1 + damping * k + k * k;
    at_rest.at(n) = {k * k / norm, 2 * (k * k - 1) / norm, (1 - damping * k + k * k) / norm};
  }
  for (Index row = 0; row < count_of(rows); ++row) {
    auto sections = at_rest;
    for (double& value : row_of(rows, row)) {
      for (Section& s : sections) {
        const double in = s.gain * value;
        value = in + s.near;
        s.near = 2 * in - s.first * value + s.far;
        s.far = in - s.second * value;
      }
    }
  }
}

double white_noise_in(const NdArray& rows) {
  constexpr std::array<double, 9> eighth{1, -8, 28, -56, 70, -56, 28, -8, 1};
  std::vector<double> sizes;
  for (Index row = 0; row < count_of(rows); row += 1 + count_of(rows) / rows_judged) {
    const std::span values = row_of(rows, row);
    for (std::size_t n = 0; n + eighth.size() <= values.size(); ++n) {
      const double difference = std::inner_product(eighth.begin(), eighth.end(), &values[n], 0.0);
      if (!std::isnan(difference)) sizes.push_back(std::abs(difference));
    }
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, middle);
  // The median size of a normal variable, and the norm of the weights.
  return *middle / 0.6745 /
         std::sqrt(std::inner_product(eighth.begin(), eighth.end(), eighth.begin(), 0.0));
}

Index lag_between(const NdArray& simulated, const NdArray& observed) {
  Fourier fourier(length_of(simulated));
  Spectrum cross = Spectrum::Zero(fourier.frequencies());
  for (Index row = 0; row < count_of(simulated); row += 1 + count_of(simulated) / rows_matched)
    cross += fourier(row_of(simulated, row)).conjugate() * fourier(row_of(observed, row));
  Eigen::ArrayXd correlation(fourier.size());
  fourier.invert(cross, {correlation.data(), static_cast<std::size_t>(correlation.size())});
  Index lag = 0;
  correlation.abs().maxCoeff(&lag);
  return lag < fourier.size() / 2 ? lag : lag - fourier.size();
}

}  // namespace fieldgrad
