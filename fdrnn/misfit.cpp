#include "fdrnn/misfit.hpp"

#include <fmt/format.h>

#include <numbers>

#include "fdrnn/medium.hpp"
#include "fdrnn/signals.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/error.hpp"
#include "kernels/tensor/extremes.hpp"

namespace fieldgrad {
namespace {

// Of the largest norm: a trace below it holds nothing but rounding, and is not raised to one.
constexpr double faintest = 1e-4;
// Of the root mean square: the least noise that is assumed.
constexpr double least_noise = 1e-4;
constexpr double telling_share = 0.5;

double largest_norm(const Var& traces) {
  return std::sqrt(extremes_of(sum(square(traces), 2).value()).greatest);
}

double distance(const std::vector<double>& from, const std::vector<double>& to) {
  double sum = 0;
  for (std::size_t d = 0; d < from.size(); ++d) sum = std::hypot(sum, from[d] - to[d]);
  return sum;
}

void check(const Survey& survey, const MeasuredTraces& measured, const Shape& shape) {
  const auto refuse = [&](const char* key, const std::string& message) {
    throw InputError(survey.sources(fmt::format("measured.{}", key)), message);
  };
  if (!measured.traces) refuse("traces", "nothing is measured; give traces");
  for (const auto& [key, array] : {std::pair{"traces", &measured.traces},
                                   {"baseline", &measured.baseline},
                                   {"weights", &measured.weights}}) {
    if (!*array) continue;
    const bool weights = array == &measured.weights;
    if (array->shape() != shape && !(weights && array->shape() == Shape{shape[0], shape[1]}))
      refuse(key,
             fmt::format("{} has shape {}, but the survey needs {}: shots, receivers and samples{}",
                         key, describe_shape(array->shape()), describe_shape(shape),
                         shape.size() > 3
                             ? ", and then components unless the receivers have a direction"
                             : ""));
    for (Index n = 0; n < array->size(); ++n) {
      if (const double value = (*array)[n]; std::isinf(value) || (weights && !(value >= 0)))
        refuse(key, fmt::format("entry {} of {} is {}, but must be finite{}", n, key, value,
                                weights ? " and not negative" : ", or NaN if it was not measured"));
    }
  }
  if (measured.noise && !(*measured.noise > 0 && std::isfinite(*measured.noise)))
    refuse("noise", fmt::format("a noise of {} must be positive; leave it out to have it estimated",
                                *measured.noise));
  if (const std::optional<Mute>& mute = measured.mute;
      mute && !(mute->start_velocity > 0 && mute->end_velocity > 0 && mute->taper >= 0 &&
                !std::isnan(mute->end - mute->start)))
    refuse("mute", "a mute's velocities must be positive, and its taper not negative");
}

}  // namespace

TraceMisfit::TraceMisfit(const Survey& survey, const MeasuredTraces& measured,
                         const WaveOutline& outline, const Device& device)
    : measured_(measured), device_(device) {
  check(survey, measured, traces_shape_of(survey));
  for (NdArray* array : {&measured_.traces, &measured_.baseline, &measured_.weights}) {
    if (array->shape().size() > 3)
      *array = by_channel(Tensor::from(device.host(), *array)).value().to_host();
  }
  weigh(survey, outline);
  const NdArray data = change();
  Var weighted = within_window(Tensor::from(device, data));
  if (weights_) weighted = weighted * weights_;
  const double size =
      data.size() > 0 ? std::sqrt(dot(weighted, weighted).item() / static_cast<double>(data.size()))
                      : 0;
  if (!(size > 0))
    throw InputError(survey.sources("measured"),
                     "every measured sample is zero, missing, muted or that of the baseline, so "
                     "there is nothing to fit");
  const Var all = Tensor::from(device, data);
  noise_ = measured.noise.value_or(
      std::max(white_noise_in(data),
               least_noise * std::sqrt(dot(all, all).item() / static_cast<double>(data.size()))));
}

void TraceMisfit::weigh(const Survey& survey, const WaveOutline& outline) {
  const Index receivers = shape()[1], samples = shape()[2];
  const Index components = components_heard(survey);
  const NdArray& given = measured_.weights;
  const bool by_sample = given && given.shape() == shape();
  std::vector<double> weights(shape()[0] * receivers);
  std::vector<double> window;
  std::vector<double> own(samples);
  for (Index trace = 0; trace < std::ssize(weights); ++trace) {
    const Shot& shot = survey.shots[trace / receivers];
    const Index receiver = trace % receivers / components;
    if (receiver >= std::ssize(shot.receivers)) continue;
    const double offset = shot.sources.empty() ? 0
                                               : distance(shot.sources[0].position,
                                                          shot.receivers[receiver].position);
    for (Index n = 0; n < samples; ++n) {
      const Index at = trace * samples + n;
      own[n] = std::isnan(measured_.traces[at]) ||
                       (measured_.baseline && std::isnan(measured_.baseline[at]))
                   ? 0
               : by_sample ? given[at]
                           : 1;
      if (const std::optional<Mute>& mute = measured_.mute) {
        const double time = static_cast<double>(n) * survey.step;
        const double inside = std::min(time - mute->start - offset / mute->start_velocity,
                                       mute->end + offset / mute->end_velocity - time);
        const double taper =
            mute->taper > 0
                ? mute->taper
                : 1 / PassBand{outline.peak_frequency, outline.highest_frequency}.typical();
        own[n] *=
            std::pow(std::sin(std::numbers::pi / 2 * std::clamp(inside / taper, 0.0, 1.0)), 2);
      }
    }
    const auto [least, most] = std::ranges::minmax(own);
    weights[trace] = most == 0 ? 0 : given && !by_sample ? given[trace / components] : 1;
    if (most == 0 || (least == 1 && most == 1)) continue;
    window.resize(measured_.traces.size(), 1);
    std::ranges::copy(own, window.begin() + trace * samples);
  }
  if (std::ranges::count(weights, 1) < std::ssize(weights))
    weights_ = Tensor::from(device_, weights).reshaped({shape()[0], receivers, 1});
  if (!window.empty()) window_ = Tensor::from(device_, window).reshaped(shape());
}

NdArray TraceMisfit::filled(const NdArray& traces) const {
  const NdArray all(shape(), Type::float64);
  const std::span values = all.values<double>();
  for (Index n = 0; n < all.size(); ++n) values[n] = std::isnan(traces[n]) ? 0 : traces[n];
  return all;
}

NdArray TraceMisfit::change() const {
  NdArray data = filled(measured_.traces);
  const std::span values = data.values<double>();
  if (measured_.baseline)
    std::ranges::transform(values, filled(measured_.baseline).values<double>(), values.begin(),
                           std::minus{});
  return data;
}

NdArray TraceMisfit::windowed(const NdArray& traces) const {
  const Var inside = within_window(cast(Tensor::from(device_, traces), Type::float64));
  return (weights_ ? inside * weights_ : inside).value().to_host();
}

Var TraceMisfit::within_window(const Var& traces) const {
  return window_ ? traces * window_ : traces;
}

Var TraceMisfit::norms_of(const Var& traces, double floor) const {
  return reshape(sqrt(sum(square(traces), 2) + (floor * floor + 1e-300)),
                 {shape()[0], shape()[1], 1});
}

void TraceMisfit::aim_at(const NdArray& target, const Var& simulated) {
  Var aim = within_window(Tensor::from(device_, target));
  if (measured_.normalise) {
    target_norms_ = norms_of(aim, faintest * largest_norm(aim)).value();
    aim = aim / target_norms_;
    floor_ = faintest * largest_norm(within_window(simulated));
  }
  target_ = aim.value();
  if (weights_) aim = aim * weights_;
  signal_ = std::sqrt(dot(aim, aim).item());
}

Aim TraceMisfit::aim(const NdArray& other) const {
  const auto on_host = [](const Tensor& values) { return values ? values.to_host() : NdArray(); };
  return {on_host(other ? within_window(Tensor::from(device_, other)).value() : target_),
          on_host(window_), on_host(weights_),
          measured_.normalise && !other ? std::optional(floor_) : std::nullopt};
}

std::vector<std::string> TraceMisfit::diagnose(const Var& simulated) const {
  const Var r = reshape(residuals(simulated, {}), shape());
  const Var model = r + (weights_ ? target_ * weights_ : Var(target_));
  const double whole = dot(r, r).item(), along = dot(r, model).item(),
               size = dot(model, model).item();
  const Var sums = sum(r, 2);
  std::vector<std::string> notes;
  if (const double share = along * along / size / whole;
      share > telling_share && along < size && !measured_.normalise)
    notes.push_back(fmt::format(
        "A gain of {:.3g} on all traces explains {:.0f}% of the start's misfit, and a fit turns "
        "that into false structure; if the sources' strength is unsure, set estimate_wavelet.",
        1 - along / size, 100 * share));
  if (const double share = dot(sums, sums).item() / static_cast<double>(shape()[2]) / whole;
      share > telling_share)
    notes.push_back(
        fmt::format("Constant offsets of the traces explain {:.0f}% of the start's misfit; if they "
                    "are the recorder's, subtract them.",
                    100 * share));
  return notes;
}

Var TraceMisfit::residuals(const Var& simulated, const Var& noise) const {
  Var r = within_window(cast(simulated, Type::float64));
  if (measured_.normalise) r = r / norms_of(r, floor_);
  r = r - target_;
  if (noise) {
    const Var error = within_window(reshape(noise, shape()));
    r = r - (measured_.normalise ? error / target_norms_ : error);
  }
  return reshape(weights_ ? r * weights_ : r, {r.size()});
}

}  // namespace fieldgrad
