#include <fmt/format.h>

#include <numeric>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "io/file.hpp"
#include "io/model_file.hpp"
#include "surrogate/dynamics/parts.hpp"

namespace fieldgrad {
namespace {

constexpr ModelKind kind{"neural-ode", 1};
constexpr Index numbers_per_component = 5;
// A start may lie outside the training data by this share of their range.
constexpr double leeway = 0.1;
// Well below what a network learns to, and above the rounding of float32.
constexpr double tolerance = 1e-6;
// Entries that are integrated together.
constexpr Index batch_entries = Index{1} << 14;

void expect_within_range(const NeuralOde::Parts& parts, const NdArray& starts) {
  const Index points = parts.points(), count = std::ssize(parts.components);
  for (Index n = 0; n < starts.size(); ++n) {
    const ode::Component& own = parts.components[n / points % count];
    const double margin = std::max(leeway * (own.high - own.low), 1e-6 * own.deviation);
    if (starts[n] >= own.low - margin && starts[n] <= own.high + margin) continue;
    throw InputError(fmt::format(
        "start {} has {:g} in component {}, but the model was trained from {:g} to {:g}; ask to "
        "extrapolate if that is meant",
        n / points / count, starts[n], n / points % count, own.low, own.high));
  }
}

NeuralOde::Parts parts_in(const Archive& archive, const Device& device) {
  const auto expect = [](bool holds, const char* name) {
    if (!holds) throw InputError(fmt::format("its array {:?} is missing or wrong", name));
  };
  const auto list = [&]<class T>(const char* name, T /*zero*/) {
    expect(archive.arrays.contains(name) && archive.arrays.at(name).type() == type_of<T>(), name);
    const std::span<T> values = archive.arrays.at(name).values<T>();
    return std::vector<T>(values.begin(), values.end());
  };
  NeuralOde::Parts parts{list("state", Index{}), list("times", 0.0), {}};
  std::tie(parts.network, parts.weights) = Network::load(archive, device);
  ode::check_times(parts.times);
  const std::vector<double> table = list("components", 0.0);
  for (Index n = 0; n + numbers_per_component <= std::ssize(table); n += numbers_per_component) {
    expect(std::isfinite(table[n] + table[n + 1] + table[n + 4]) && table[n + 1] > 0, "components");
    parts.components.push_back({table[n], table[n + 1], table[n + 2], table[n + 3], table[n + 4]});
  }
  expect(!parts.state.empty() && parts.state[0] == std::ssize(parts.components) &&
             std::ranges::all_of(parts.state, [](Index extent) { return extent > 0; }),
         "state");
  if (archive.arrays.contains("filter")) {
    const std::vector<Index> filter = list("filter", Index{}), periodic = list("periodic", Index{});
    expect(filter.size() == 1, "filter");
    parts.taps = {filter[0], list("dilations", Index{}), {periodic.begin(), periodic.end()}};
    expect(parts.taps.fits(parts.state), "dilations");
    // Before the stencil takes memory. Each tap gives each component a feature at each point.
    expect(bytes_needed(parts.state, 1) * std::pow(filter[0], parts.state.size() - 1) <=
               bytes_needed(parts.network.input(), 1),
           "input");
    parts.stencil = {parts.taps, parts.state, device};
  }
  expect(parts.network.input() == parts.input(), "input");
  Shape one = parts.state;
  one.insert(one.begin(), 1);
  try {
    const Tensor y = Tensor::full(device, one, 0, Type::float32);
    expect(parts.right_hand_side({1})(0, y, parts.weights).shape() == one, "layers");
  } catch (const UsageError&) {
    expect(false, "layers");
  }
  return parts;
}

}  // namespace

Index NeuralOde::Parts::points() const {
  return std::accumulate(state.begin() + 1, state.end(), Index{1}, std::multiplies{});
}

RightHandSide NeuralOde::Parts::right_hand_side(const std::vector<double>& durations) const {
  Shape shape = state;
  shape.insert(shape.begin(), std::ssize(durations));
  const NdArray speeds(shape, Type::float32);
  float* next = speeds.values<float>().data();
  for (const double duration : durations) {
    for (const ode::Component& own : components)
      next = std::fill_n(next, points(), static_cast<float>(duration * own.speed));
  }
  return [this, factors = Tensor::from(weights.device(), speeds)](double /*t*/, const Var& y,
                                                                  const Var& learned) {
    return reshape(network(learned, taps.filter > 0 ? stencil(y) : y), y.shape()) * factors;
  };
}

NeuralOde NeuralOde::load(const std::filesystem::path& file, const Device& device) {
  const Archive archive = read_model(file, kind);
  try {
    return NeuralOde(std::make_shared<Parts>(parts_in(archive, device)));
  } catch (const InputError& error) {
    refuse_file(file, "is not a whole neural ODE: {}", error.what());
  }
}

bool NeuralOde::is_in(const std::filesystem::path& file) { return is_model(file, kind); }

void NeuralOde::save(const std::filesystem::path& file) const {
  std::vector<double> table;
  for (const auto& [mean, deviation, low, high, speed] : parts_->components)
    table.insert(table.end(), {mean, deviation, low, high, speed});
  const auto listed = [](const auto& values) { return NdArray({std::ssize(values)}, values); };
  Archive archive{{{"state", listed(state_shape())},
                   {"times", listed(times())},
                   {"components", {{state_shape()[0], numbers_per_component}, table}}}};
  if (const auto& [filter, dilations, joined] = parts_->taps; filter > 0) {
    archive.arrays["filter"] = listed(std::vector{filter});
    archive.arrays["dilations"] = listed(dilations);
    archive.arrays["periodic"] = listed(std::vector<Index>(joined.begin(), joined.end()));
  }
  parts_->network.save(parts_->weights, archive);
  write_model(file, kind, std::move(archive));
}

const Shape& NeuralOde::state_shape() const { return parts_->state; }
const std::vector<double>& NeuralOde::times() const { return parts_->times; }
Index NeuralOde::weight_count() const { return parts_->network.weight_count(); }
const std::vector<bool>& NeuralOde::periodic() const { return parts_->taps.periodic; }

NdArray NeuralOde::predict(const NdArray& starts, const std::vector<double>& times,
                           bool extrapolate, const std::function<void()>& activity) const {
  const Parts& parts = *parts_;
  const bool single = starts.shape() == parts.state;
  if (starts.size() == 0 || starts.shape().empty() ||
      (!single && Shape(starts.shape().begin() + 1, starts.shape().end()) != parts.state)) {
    throw InputError(fmt::format(
        "the starts have shape {}, but the model needs one state of shape {}, or several along a "
        "first axis",
        describe_shape(starts.shape()), describe_shape(parts.state)));
  }
  ode::check_times(times);
  ode::check_finite(starts, "starts");
  if (!extrapolate) expect_within_range(parts, starts);

  Shape shape = parts.state;
  shape.insert(shape.begin(), single ? 1 : starts.shape()[0]);
  const Tensor all =
      Tensor::from(parts.weights.device(), ode::scaled(starts, parts.components, parts.points()))
          .reshaped(shape);
  shape.insert(shape.begin() + 1, std::ssize(times));
  const ode::Layout layout(shape);
  const NdArray result(shape, Type::float64);
  // The network's rates stay near one in float32, whatever the unit of time.
  const double unit = parts.times.back() - parts.times.front();
  std::vector<double> scaled_times = times;
  for (double& time : scaled_times) time = (time - times[0]) / unit;
  const Index batch = std::max<Index>(batch_entries / layout.entries(), 1);
  for (Index first = 0; first < shape[0]; first += batch) {
    const Index count = std::min(batch, shape[0] - first);
    const RightHandSide f = parts.right_hand_side(std::vector(count, unit));
    double reached = 0;
    const auto watched = [&](double t, const Var& y, const Var& weights) {
      if (activity) activity();
      return f(reached = t, y, weights);
    };
    NdArray found;
    try {
      found = integrate(watched, parts.weights, slice(all, 0, first, first + count), scaled_times,
                        {.tolerance = tolerance, .absolute_tolerance = tolerance})
                  .value()
                  .to_host();
    } catch (const ConvergenceError&) {
      throw ConvergenceError(fmt::format(
          "the learned equation blows up, is stiff or needs over {} steps near t = {:.6g}",
          OdeOptions{}.most_steps, times[0] + reached * unit));
    }
    // As changes from the start, which so keeps all of its digits.
    const std::span<float> states = found.values<float>();
    const Index size = count * layout.entries();
    for (Index n = 0; n < found.size(); ++n) {
      const Index entry = n % layout.entries(), trajectory = first + n % size / layout.entries();
      result.values<double>()[layout.at(trajectory, n / size) + entry] =
          starts[layout.entries() * trajectory + entry] +
          parts.components[entry / layout.points].deviation * (states[n] - states[n % size]);
    }
  }
  return single ? result.reshaped({shape.begin() + 1, shape.end()}) : result;
}

}  // namespace fieldgrad
