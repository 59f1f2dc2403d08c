#include "surrogate/dynamics/trajectories.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <utility>

namespace fieldgrad::ode {
namespace {

constexpr Index longest_window = 8;
// In deviations, over one interval.
constexpr double enough_change = 0.15;
// The same from one tap of a stencil to the next, where the field is steep.
constexpr double resolved_change = 0.5;
// Of the squared curvature across the ends, over that within.
constexpr double most_roughness = 8;

// The mean of term(values, offset, time) over one component, at all times but the last `spare`.
template <class Term>
double mean_over(const Trajectories& data, const std::vector<Index>& chosen, Index component,
                 Index spare, const Term& term) {
  const Layout layout(data.states.shape());
  double sum = 0;
  data.states.visit([&](auto values) {
    const auto value = [&](Index offset) { return static_cast<double>(values[offset]); };
    for (const Index trajectory : chosen) {
      for (Index time = 0; time + spare < layout.times; ++time) {
        const Index first = layout.at(trajectory, time, component);
        for (Index n = first; n < first + layout.points; ++n) sum += term(value, n, time);
      }
    }
  });
  return sum / static_cast<double>(std::ssize(chosen) * (layout.times - spare) * layout.points);
}

// All but its speed.
Component spread_of(const Trajectories& data, const std::vector<Index>& chosen, Index component) {
  double low = INFINITY, high = -INFINITY;
  const double mean = mean_over(data, chosen, component, 0, [&](auto value, Index n, Index) {
    low = std::min(low, value(n));
    high = std::max(high, value(n));
    return value(n);
  });
  if (low == high) return {low, low == 0 ? 1 : std::abs(low), low, high, 0};
  const double variance = mean_over(data, chosen, component, 0, [&](auto value, Index n, Index) {
    return std::pow((value(n) - mean) / (high - low), 2);
  });
  return {mean, (high - low) * std::sqrt(variance), low, high, 0};
}

// The mean square, in that unit, of the change over `stride` times.
double squared_change(const Trajectories& data, const std::vector<Index>& chosen, Index component,
                      Index stride, const std::function<double(Index)>& unit) {
  const Index ahead = Layout(data.states.shape()).at(0, stride);
  return mean_over(data, chosen, component, stride, [&](auto value, Index n, Index time) {
    return std::pow((value(n + ahead) - value(n)) / unit(time), 2);
  });
}

Index pitch_of(const Shape& shape, int axis) {
  return std::accumulate(shape.begin() + axis + 1, shape.end(), Index{1}, std::multiplies{});
}

}  // namespace

Layout::Layout(const Shape& states) : times(states[1]), components(states[2]) {
  for (std::size_t axis = 3; axis < states.size(); ++axis) points *= states[axis];
}

void check_times(const std::vector<double>& times) {
  if (times.size() < 2)
    throw InputError("there must be two or more times, of which the first is the start's");
  for (std::size_t n = 1; n < times.size(); ++n) {
    if (times[n] > times[n - 1] && std::isfinite(times[n] - times[0])) continue;
    throw InputError(fmt::format("the times must be finite and rise, but {} is followed by {}",
                                 times[n - 1], times[n]));
  }
}

void check_finite(const NdArray& states, const char* name) {
  Index offset = states.visit([](auto values) {
    return std::ranges::find_if_not(values, [](auto value) { return std::isfinite(value); }) -
           values.begin();
  });
  if (offset == states.size()) return;
  const double value = states[offset];
  Shape place = states.shape();
  for (std::size_t axis = place.size(); axis-- > 0;)
    place[axis] = std::exchange(offset, offset / place[axis]) % place[axis];
  throw InputError(
      fmt::format("the {} hold {} at {}, but must be finite", name, value, describe_shape(place)));
}

void check(const Trajectories& data) {
  const Shape& shape = data.states.shape();
  if (shape.size() < 3 || shape.size() > 6 || data.states.size() == 0) {
    throw InputError(fmt::format(
        "the states have shape {}, but need (trajectory, time, component), or for fields "
        "(trajectory, time, component, [z,] [y,] x)",
        describe_shape(shape)));
  }
  if (shape[1] != std::ssize(data.times)) {
    throw InputError(
        fmt::format("the states have shape {}, whose second axis is time and has {} entries, but "
                    "the number of times is {}; their axes must be (trajectory, time, component)",
                    describe_shape(shape), shape[1], data.times.size()));
  }
  check_times(data.times);
  check_finite(data.states, "states");
}

// Noise adds the same to the change over any stride, so that over one time is taken off.
void choose_windows(const Trajectories& data, NeuralOdePlan& plan) {
  const Layout layout(data.states.shape());
  plan.window = std::min(longest_window, layout.times - 1);
  plan.stride = std::max<Index>((layout.times - 1) / (2 * plan.window), 1);
  for (Index c = 0; c < layout.components && plan.stride > 1; ++c) {
    const double deviation = spread_of(data, plan.train, c).deviation;
    const auto change = [&](Index stride) {
      return squared_change(data, plan.train, c, stride, [&](Index) { return deviation; });
    };
    const double most = change(1) + enough_change * enough_change;
    Index stride = 1;
    while (2 * stride <= plan.stride && change(2 * stride) <= most) stride *= 2;
    plan.stride = stride;
  }
}

std::vector<Component> components_of(const Trajectories& data, const NeuralOdePlan& plan) {
  const double span = data.times.back() - data.times.front();
  // Noise over an interval that is far shorter than the others would pass for great speed.
  const double shortest =
      0.1 * span * static_cast<double>(plan.stride) / static_cast<double>(data.times.size());
  std::vector<Component> components;
  for (Index c = 0; c < data.states.shape()[2]; ++c) {
    Component& own = components.emplace_back(spread_of(data, plan.train, c));
    own.speed =
        std::sqrt(squared_change(data, plan.train, c, plan.stride,
                                 [&](Index time) {
                                   const double interval =
                                       data.times[time + plan.stride] - data.times[time];
                                   return own.deviation * (std::max(interval, shortest) / span);
                                 })) /
        span;
  }
  return components;
}

bool looks_periodic(const Trajectories& data, const std::vector<Index>& chosen, int axis) {
  const Shape& shape = data.states.shape();
  const Index extent = shape[axis], pitch = pitch_of(shape, axis);
  for (Index c = 0; c < shape[2]; ++c) {
    const double deviation = spread_of(data, chosen, c).deviation;
    double ends = 0, within = 0;
    mean_over(data, chosen, c, 0, [&](auto value, Index n, Index) {
      const Index i = n / pitch % extent;
      const auto beside = [&](Index by) { return value(n + ((i + by) % extent - i) * pitch); };
      const double curvature = (beside(1) - 2 * value(n) + beside(extent - 1)) / deviation;
      (i == 0 || i == extent - 1 ? ends : within) += curvature * curvature;
      return 0.0;
    });
    if (ends * static_cast<double>(extent - 2) > 2 * most_roughness * within) return false;
  }
  return true;
}

// Each change is weighted by its own square, so that a thin front counts however flat the rest is.
Index smooth_reach(const Trajectories& data, const std::vector<Index>& chosen, int axis,
                   Index most) {
  const Shape& shape = data.states.shape();
  const Index extent = shape[axis], pitch = pitch_of(shape, axis);
  auto reach = static_cast<double>(most);
  for (Index c = 0; c < shape[2]; ++c) {
    const double deviation = spread_of(data, chosen, c).deviation;
    double squares = 0, weighted = 0;
    mean_over(data, chosen, c, 0, [&](auto value, Index n, Index) {
      const double change = n / pitch % extent > 0 ? (value(n) - value(n - pitch)) / deviation : 0;
      squares += change * change;
      weighted += change * change * change * change;
      return 0.0;
    });
    if (weighted > 0) reach = std::min(reach, resolved_change * std::sqrt(squares / weighted));
  }
  return std::max<Index>(std::llround(reach), 1);
}

NdArray scaled(const NdArray& states, const std::vector<Component>& components, Index points) {
  NdArray result(states.shape(), Type::float32);
  const std::span<float> out = result.values<float>();
  states.visit([&](auto values) {
    for (Index n = 0; n < states.size(); ++n) {
      const Component& own = components[n / points % std::ssize(components)];
      out[n] = static_cast<float>(own.scaled(static_cast<double>(values[n])));
    }
  });
  return result;
}

}  // namespace fieldgrad::ode
