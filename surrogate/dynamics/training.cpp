// Multiple shooting: each sample starts from a state of the data and is integrated over a window of
// a few intervals. Whole trajectories would have many false minima, and their steps are serial.
#include <numeric>
#include <random>
#include <utility>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/solvers/optimisers.hpp"
#include "kernels/portable.hpp"
#include "kernels/text.hpp"
#include "surrogate/dynamics/parts.hpp"
#include "surrogate/schedule.hpp"

namespace fieldgrad {
namespace ode {
namespace {

constexpr Index dense_steps = 4000, convolutional_steps = 2000;
constexpr Index most_likely_components = 16;
constexpr Index validations = 25;
constexpr Index validation_batches = 4;
constexpr Index most_substeps = 16;
constexpr Index most_batch_entries = Index{1} << 26;
constexpr double poor_error = 0.2;

using Parts = NeuralOde::Parts;

void expect(bool holds, const std::string& need) {
  if (!holds) throw InputError(need);
}

void split(Index count, NeuralOdePlan& plan) {
  const NeuralOdeOptions& options = plan.options;
  expect(options.validation > 0 && options.test > 0 && options.validation + options.test < 1,
         "validation and test must be positive shares that add up to less than 1");
  const auto share = [&](double part) {
    return std::max<Index>(std::llround(part * static_cast<double>(count)), 1);
  };
  const Index test = share(options.test), held = test + share(options.validation);
  expect(held < count, fmt::format("there are too few trajectories, {}: {} would choose and test "
                                   "the model, and none train it. Cut long ones into pieces",
                                   count, held));
  std::mt19937_64 random(options.seed);
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  reorder(order, random);
  plan.test.assign(order.begin(), order.begin() + test);
  plan.validation.assign(order.begin() + test, order.begin() + held);
  plan.train.assign(order.begin() + held, order.end());
  for (auto* part : {&plan.test, &plan.validation, &plan.train}) std::ranges::sort(*part);
}

void choose_network(const Trajectories& data, const Device& device, NeuralOdePlan& plan,
                    Parts& parts) {
  NeuralOdeOptions& options = plan.options;
  const int axes = static_cast<int>(parts.state.size()) - 1;
  expect(options.convolutional || axes == 0 || parts.state[0] <= most_likely_components,
         fmt::format("the states' third axis would count {} components; give a single field an "
                     "axis of one component, or if they are meant, name the network's kind",
                     parts.state[0]));
  const bool convolutional = options.convolutional.value_or(axes > 0);
  options.convolutional = convolutional;
  if (options.layers.empty()) options.layers.assign(2, convolutional ? 32 : 64);
  expect(std::ranges::min(options.layers) > 0, "each layer needs a positive width");
  if (convolutional) {
    expect(axes > 0,
           "a convolutional network needs states of shape (trajectory, time, component, [z,] [y,] "
           "x); give a single field an axis of one component");
    const Index fewest = *std::min_element(parts.state.begin() + 1, parts.state.end());
    if (options.filter == 0) options.filter = axes == 1 && fewest >= 5 ? 5 : 3;
    expect(options.filter > 0 && options.filter % 2 == 1 && options.filter <= fewest,
           fmt::format("the filter is {}, but must be odd, and fit in the grid's {}",
                       options.filter, counted(fewest, "point")));
    parts.taps.filter = options.filter;
    for (int axis = 3; axis < axes + 3; ++axis) {
      const Index most = std::max<Index>(data.states.shape()[axis] / (2 * options.filter), 1);
      parts.taps.dilations.push_back(smooth_reach(data, plan.train, axis, most));
      parts.taps.periodic.push_back(options.periodic ? *options.periodic
                                                     : looks_periodic(data, plan.train, axis));
    }
    parts.stencil = {parts.taps, parts.state, device};
  } else {
    expect(options.filter == 0 && !options.periodic,
           "filter and periodic are for a convolutional network; leave them out");
  }
  std::vector<Layer> layers;
  layers.reserve(options.layers.size() + 1);
  for (const Index width : options.layers)
    layers.push_back({width, Activation::silu, convolutional ? 1 : 0});
  layers.push_back(convolutional ? Layer{parts.state[0], Activation::none, 1}
                                 : Layer{parts.state[0] * parts.points()});
  try {
    parts.network = {parts.input(), layers};
  } catch (const UsageError& error) {
    throw InputError(error.what());
  }
}

void choose_steps(const Layout& layout, NeuralOdePlan& plan) {
  NeuralOdeOptions& options = plan.options;
  const bool convolutional = options.convolutional == true;
  expect(options.epochs >= 0 && options.batch >= 0, "epochs and batch may not be negative");
  expect(options.rate > 0 && std::isfinite(options.rate), "the rate must be positive");
  if (options.batch == 0)
    options.batch = convolutional ? std::clamp<Index>(512 / layout.points, 1, 64) : 64;
  expect(options.batch <= std::max<Index>(most_batch_entries / layout.entries(), 1),
         fmt::format("a batch of {} has over {} entries", with_commas(options.batch),
                     with_commas(most_batch_entries)));
  plan.steps_per_epoch = divide_up(std::ssize(plan.train) * (layout.times - 1),
                                   plan.window * plan.stride * options.batch);
  if (options.epochs == 0)
    options.epochs =
        divide_up(convolutional ? convolutional_steps : dense_steps, plan.steps_per_epoch);
}

std::pair<Parts, NeuralOdePlan> prepare(const Trajectories& data, const Device& device,
                                        const NeuralOdeOptions& options) {
  check(data);
  const Shape& shape = data.states.shape();
  NeuralOdePlan plan{options, {}, {}, {}};
  split(shape[0], plan);
  choose_windows(data, plan);
  Parts parts{{shape.begin() + 2, shape.end()}, data.times, components_of(data, plan)};
  expect(std::ranges::any_of(parts.components, [](const Component& own) { return own.speed > 0; }),
         "the training trajectories do not change in time, so there is nothing to learn");
  choose_network(data, device, plan, parts);
  choose_steps(Layout(shape), plan);
  parts.weights = parts.network.fresh_weights(device, options.seed, Type::float32, 0.01);
  return {parts, plan};
}

// A batch of them: the states at the ends of their intervals, and the equation over each interval.
struct Windows {
  std::vector<Tensor> states;
  std::vector<RightHandSide> equations;

  std::vector<Var> predicted(const Var& weights, Index substeps) const {
    const OdeOptions options{.method = OdeMethod::rk4, .step = 1 / static_cast<double>(substeps)};
    std::vector<Var> all{states[0]};
    for (const RightHandSide& f : equations)
      all.push_back(row(integrate(f, weights, all.back(), {0, 1}, options), 1));
    return all;
  }
};

template <class Other>
Var mean_square(const std::vector<Var>& states, const std::vector<Other>& others) {
  Var sum;
  for (std::size_t n = 1; n < states.size(); ++n) {
    const Var difference = states[n] - others[n];
    accumulate(sum, dot(difference, difference));
  }
  return sum / static_cast<double>((std::ssize(states) - 1) * states[0].size());
}

class Training {
 public:
  Training(const Trajectories& data, const Parts& parts, TrainedNeuralOde& result)
      : parts_(parts),
        plan_(result.plan),
        result_(result),
        layout_(data.states.shape()),
        states_(scaled(data.states, parts.components, layout_.points)),
        random_(plan_.options.seed + 1),
        best_(parts.weights) {
    for (Index n = 0; n < validation_batches; ++n)
      validation_.push_back(draw(plan_.validation, plan_.window));
  }

  // Returns the best weights.
  Tensor run() {
    const NeuralOdeOptions& options = plan_.options;
    const Index steps = options.epochs * plan_.steps_per_epoch;
    Adam adam(parts_.weights, {.square_momentum = 0.99});
    Index step = 0;
    try {
      validate(adam.x(), 0);
      double sum = 0;
      while (step < steps) {
        sum += descend(adam, (static_cast<double>(step) + 0.5) / static_cast<double>(steps));
        ++step;
        if (step % divide_up(steps, validations) == 0 || step == steps) validate(adam.x(), step);
        if (options.activity) options.activity();
        if (step % plan_.steps_per_epoch != 0 || !options.progress) continue;
        options.progress(
            static_cast<int>(step / plan_.steps_per_epoch),
            std::sqrt(std::exchange(sum, 0) / static_cast<double>(plan_.steps_per_epoch)));
      }
      const std::vector<double>& errors = result_.validation_errors;
      if (errors.back() > 10 * errors.front()) throw ConvergenceError("its error has only grown");
    } catch (const ConvergenceError&) {
      result_.failure = fmt::format("training diverged within {} of {}; lower the rate from {:g}",
                                    counted(step / plan_.steps_per_epoch + (step < steps), "epoch"),
                                    with_commas(options.epochs), options.rate);
    }
    return best_;
  }

 private:
  Windows draw(const std::vector<Index>& chosen, Index length) {
    const Index batch = plan_.options.batch, span = length * plan_.stride;
    std::vector<std::pair<Index, Index>> starts(batch);
    for (auto& [trajectory, time] : starts) {
      trajectory = chosen[random_() % chosen.size()];
      // Windows that would begin too early move up, or the first states would seldom be seen.
      const auto place = static_cast<Index>(random_() % (layout_.times - span + span / 2));
      time = std::max<Index>(place - span / 2, 0);
    }
    Shape shape = parts_.state;
    shape.insert(shape.begin(), batch);
    Windows windows;
    for (Index ahead = 0; ahead <= span; ahead += plan_.stride) {
      const NdArray states(shape, Type::float32);
      float* next = states.values<float>().data();
      std::vector<double> durations;
      for (const auto& [trajectory, time] : starts) {
        next = std::copy_n(&states_.values<float>()[layout_.at(trajectory, time + ahead)],
                           layout_.entries(), next);
        if (ahead > 0)
          durations.push_back(parts_.times[time + ahead] -
                              parts_.times[time + ahead - plan_.stride]);
      }
      windows.states.push_back(Tensor::from(best_.device(), states));
      if (ahead > 0) windows.equations.push_back(parts_.right_hand_side(durations));
    }
    return windows;
  }

  // Short windows are cheap and find the equation; long ones see through noise and keep it stable.
  // The logarithm gives the gradients of both one size. Returns the mean square.
  double descend(Adam& adam, double done) {
    const Index length = done < 0.4 ? 1 : done < 0.65 ? 2 : done < 0.85 ? 4 : plan_.window;
    const Windows windows = draw(plan_.train, std::min(length, plan_.window));
    adam.options.rate = plan_.options.rate * rate_share(done);
    return std::exp(adam.step([&](const Var& weights) {
      return log(mean_square(windows.predicted(weights, substeps_), windows.states) + 1e-14);
    }));
  }

  // With steps of half the length. If that matters, the network is learning the integrator's error.
  void validate(const Tensor& weights, Index step) {
    double error = 0, of_steps = 0;
    try {
      for (const Windows& windows : validation_) {
        const std::vector<Var> fine = windows.predicted(weights, 2 * substeps_);
        error += mean_square(fine, windows.states).item() / validation_batches;
        of_steps +=
            mean_square(fine, windows.predicted(weights, substeps_)).item() / validation_batches;
      }
    } catch (const ConvergenceError&) {
      error = of_steps = INFINITY;
    }
    if (of_steps >= 0.05 * error + 1e-10) substeps_ = std::min(2 * substeps_, most_substeps);
    std::vector<double>& errors = result_.validation_errors;
    error = std::isnan(error) ? HUGE_VAL : std::sqrt(error);
    if (errors.empty() || error < std::ranges::min(errors)) best_ = weights;
    errors.push_back(error);
    result_.epochs.push_back(static_cast<double>(step) /
                             static_cast<double>(plan_.steps_per_epoch));
  }

  const Parts& parts_;
  const NeuralOdePlan& plan_;
  TrainedNeuralOde& result_;
  Layout layout_;
  NdArray states_;
  std::mt19937_64 random_;
  Tensor best_;
  std::vector<Windows> validation_;
  Index substeps_ = 1;
};

void judge(const Trajectories& data, const Parts& parts, TrainedNeuralOde& result) {
  const Layout layout(data.states.shape());
  const std::vector<Index>& chosen = result.plan.test;
  Shape shape = parts.state;
  shape.insert(shape.begin(), std::ssize(chosen));
  std::vector<double> starts;
  for (const Index trajectory : chosen) {
    for (Index n = 0; n < layout.entries(); ++n)
      starts.push_back(data.states[layout.at(trajectory, 0) + n]);
  }
  try {
    result.predicted =
        result.model.predict({shape, starts}, data.times, true, result.plan.options.activity);
  } catch (const ConvergenceError& error) {
    if (result.failure.empty())
      result.failure = fmt::format("on the test trajectories, {}", error.what());
    return;
  }
  double total = 0;
  for (Index k = 0; k < std::ssize(chosen); ++k) {
    double sum = 0;
    for (Index n = layout.entries(); n < layout.at(1, 0); ++n) {
      const double difference =
          result.predicted[layout.at(k, 0) + n] - data.states[layout.at(chosen[k], 0) + n];
      sum += std::pow(
          difference / parts.components[n / layout.points % layout.components].deviation, 2);
    }
    sum /= static_cast<double>(layout.at(0, layout.times - 1));
    result.test_errors.push_back(std::sqrt(sum));
    total += sum;
  }
  result.test_error = std::sqrt(total / static_cast<double>(chosen.size()));
  if (result.test_error < poor_error) return;
  result.notes.push_back(fmt::format(
      "The model misses the test trajectories by {:.0f}% of their spread, and windows of {} by "
      "{:.2g}%. If the second is small, errors grow along a trajectory, as in chaos. Otherwise the "
      "data are too few or too noisy, or the state does not determine its own rate",
      100 * result.test_error, counted(result.plan.window * result.plan.stride, "interval"),
      100 * std::ranges::min(result.validation_errors)));
}

}  // namespace
}  // namespace ode

std::pair<NeuralOde, NeuralOdePlan> plan_neural_ode(const Trajectories& data, const Device& device,
                                                    const NeuralOdeOptions& options) {
  const auto [parts, plan] = ode::prepare(data, device, options);
  return {NeuralOde(std::make_shared<NeuralOde::Parts>(parts)), plan};
}

TrainedNeuralOde train_neural_ode(const Trajectories& data, const Device& device,
                                  const NeuralOdeOptions& options) {
  const auto [fresh, plan] = ode::prepare(data, device, options);
  const auto parts = std::make_shared<NeuralOde::Parts>(fresh);
  TrainedNeuralOde result{NeuralOde(parts), plan};
  parts->weights = ode::Training(data, *parts, result).run();
  ode::judge(data, *parts, result);
  result.plan.options.progress = {};
  result.plan.options.activity = {};
  return result;
}

}  // namespace fieldgrad
