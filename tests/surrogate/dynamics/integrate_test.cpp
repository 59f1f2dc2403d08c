#include "fieldgrad/autodiff/network.hpp"
#include "fieldgrad/surrogate/neural_ode.hpp"
#include "tests/autodiff/derivatives.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(Odes);

// y = y0 exp(w sin t).
Var breathing(double t, const Var& y, const Var& w) { return std::cos(t) * w * y; }

Var squared(double /*t*/, const Var& y, const Var& /*weights*/) { return y * y; }

// A rotation at the rate w, of y (2, batch).
Var turning(double /*t*/, const Var& y, const Var& w) {
  return w * concatenate({slice(y, 0, 1, 2), -slice(y, 0, 0, 1)});
}

Tensor number(double value) { return Tensor::scalar(Device::cpu(), value); }

double breathing_error(const Device& device, const OdeOptions& options, Type type = Type::float64) {
  const std::vector<double> times{0, 0.25, 0.5, 1.25, 2};
  const Var start = random_tensor(device, {3, 2}, 1), w = Tensor::scalar(device, 1.5);
  const Var states = integrate(breathing, cast(w, type), cast(start, type), times, options);
  const Var exact = reshape(exp(w * sin(Tensor::from(device, times))), {5, 1, 1}) * start;
  return norm(cast(states, Type::float64) - exact) / norm(exact);
}

TEST_P(Odes, MeetAClosedFormInEitherType) {
  EXPECT_LT(breathing_error(device(), {}), 2e-6);
  EXPECT_LT(breathing_error(device(), {}, Type::float32), 2e-6);
  EXPECT_LT(breathing_error(device(), {OdeMethod::rk4, 0.05}, Type::float32), 2e-6);
}

// With so loose a tolerance, the adaptive steps are the same for all of the differences.
void expect_right_in_each_method(const RightHandSide& f, const Tensor& weights,
                                 const Tensor& start) {
  for (const OdeMethod method : {OdeMethod::euler, OdeMethod::rk4, OdeMethod::dopri5}) {
    expect_right_derivatives(
        [&](const std::vector<Var>& in) {
          return integrate(f, in[0], in[1], {0, 0.1, 0.13, 0.6},
                           {.method = method, .step = 0.2, .tolerance = 0.1, .block = 2});
        },
        {weights, start});
  }
}

TEST_P(Odes, HaveTheDerivativesOfTheirDifferences) {
  expect_right_in_each_method([](double, const Var& y, const Var& w) { return w * y; },
                              random_tensor(device(), {2}, 1), random_tensor(device(), {2}, 2));
}

TEST(Ode, OfANetworkHasTheDerivativesOfItsDifferences) {
  const Network network({2}, {{3, Activation::tanh}, {2}});
  expect_right_in_each_method(
      [&](double t, const Var& y, const Var& w) { return (1 + t) * network(w, y); },
      network.fresh_weights(Device::cpu(), 1, Type::float64),
      random_tensor(Device::cpu(), {3, 2}, 2));
}

TEST_P(Odes, TrainConvolutionsOnAnyDevice) {
  const Var starts = random_tensor(device(), {4, 1, 1, 5}, 1);
  const Trajectories data{concatenate({starts, 0.9 * starts}, 1).value().to_host(), {0, 1}};
  const TrainedNeuralOde trained = train_neural_ode(
      data, device(), {.layers = {4}, .periodic = false, .epochs = 3, .batch = 2, .rate = 0.05});
  EXPECT_LT(std::ranges::min(trained.validation_errors), trained.validation_errors[0]);
}

TEST(Ode, FixedStepsHaveTheirOrder) {
  for (const auto& [method, order] : {std::pair{OdeMethod::euler, 1}, {OdeMethod::rk4, 4}}) {
    const auto error = [own = method](double step) {
      return breathing_error(Device::cpu(), {own, step});
    };
    EXPECT_NEAR(std::log2(error(1. / 64) / error(1. / 128)), order, 0.1);
  }
}

TEST(Ode, AdaptiveStepsFollowTheToleranceInAnyUnits) {
  for (const double tolerance : {1e-4, 1e-8, 1e-12})
    EXPECT_LT(breathing_error(Device::cpu(), {.tolerance = tolerance}), 3 * tolerance);
  for (const double unit : {1e-20, 1e20}) {
    const auto decay = [&](double, const Var& y, const Var&) { return y / -unit; };
    const Var end = row(integrate(decay, {}, number(unit), {0, 3 * unit}), 1);
    EXPECT_NEAR(end.item() / unit, std::exp(-3), 1e-6);
  }
}

TEST(Ode, AdaptiveStepsLeaveAStateOfRest) {
  const auto pushed = [](double t, const Var&, const Var&) { return number(t > 1 ? 1e-9 : 0); };
  EXPECT_NEAR(row(integrate(pushed, {}, number(0), {0, 3}), 1).item(), 2e-9, 2e-14);
}

TEST(Ode, OneHardSampleIsNotHiddenByItsBatch) {
  std::vector<double> rates(2000, 0.01);
  rates[7] = 10;
  const Var w = Tensor::from(Device::cpu(), rates);
  const Var end = row(integrate(breathing, w, 0 * w + 1, {0, 1}), 1);
  EXPECT_NEAR(end.value().to_vector()[7] / std::exp(10 * std::sin(1)), 1, 5e-6);
}

TEST(Ode, AdaptiveGradientsMeetAClosedFormAfterStrongDamping) {
  // Integrated backwards, this state would gain a factor of exp(200) on its errors.
  const auto relaxing = [](double, const Var& y, const Var& w) { return 20 * (w * w - y); };
  Tape tape;
  const Var w = tape.variable(number(3)), start = tape.variable(number(1));
  const std::vector<Tensor> gradients =
      tape.gradients(sum(integrate(relaxing, w, start, {0, 0.05, 10})), {w, start});
  EXPECT_NEAR(gradients[0].item(), 6 * (2 - std::exp(-1)), 1e-4);
  EXPECT_NEAR(gradients[1].item(), 1 + std::exp(-1), 1e-5);
}

TEST(Ode, GradientsDoNotDependOnTheCheckpoints) {
  const auto gradients = [](OdeMethod method, Index block, Index checkpoints) {
    Tape tape;
    const Var w = tape.variable(number(1.5));
    const Var start = tape.variable(random_tensor(w.device(), {2, 3}, 1));
    const Var states =
        integrate(turning, w, start, {0, 0.3, 0.31, 2, 5},
                  {.method = method, .step = 0.07, .block = block, .checkpoints = checkpoints});
    const auto both =
        tape.gradients(dot(states, random_tensor(w.device(), {5, 2, 3}, 2)), {w, start});
    return concatenate({reshape(both[0], {1}), reshape(both[1], {6})});
  };
  for (const OdeMethod method : {OdeMethod::rk4, OdeMethod::dopri5}) {
    const Var whole = gradients(method, 1000, 1);
    for (const Index block : {1, 3, 16}) {
      for (const Index checkpoints : {1, 2, 5, 128})
        EXPECT_LT(norm(gradients(method, block, checkpoints) - whole), 1e-13 * norm(whole));
    }
  }
}

TEST(Ode, MemoryGrowsSlowerThanTheRootOfTheStepsAndThenStops) {
  for (const OdeMethod method : {OdeMethod::euler, OdeMethod::dopri5}) {
    const auto peak = [&](double steps, Index checkpoints) {
      const Device device = Device::cpu();
      Tape tape;
      const Var w = tape.variable(Tensor::scalar(device, 1e-3));
      const Var states =
          integrate(breathing, w, random_tensor(device, {64}, 1), {0, 1},
                    {.method = method, .step = 1 / steps, .checkpoints = checkpoints});
      EXPECT_NE(tape.gradient(sum(states), w).item(), 0);
      return static_cast<double>(device.peak_bytes());
    };
    const double least = peak(100, 128);
    for (const double steps : {1000, 5000})
      EXPECT_LT(peak(steps, 128), least * std::sqrt(steps / 100));
    // Beyond two whole blocks: twice the checkpoints, of 64 doubles each.
    EXPECT_LE(peak(4000, 4), peak(32, 4) + 2 * 4 * 512);
  }
}

TEST(Ode, FailuresNameTheirTime) {
  const auto fails = [](const RightHandSide& f, const OdeOptions& options, const char* text) {
    EXPECT_THAT([&] { integrate(f, {}, number(1), {0, 2}, options); },
                throws<ConvergenceError>(text));
  };
  fails(squared, {}, "at t = 1,");
  fails(squared, {OdeMethod::rk4, 1e-3}, "not finite at t = 1.00");
  const auto undefined = [](double t, const Var& y, const Var&) { return y * std::sqrt(0.52 - t); };
  fails(undefined, {}, "at t = 0.52,");
  fails(undefined, {OdeMethod::euler, 0.05}, "not finite at t = 0.6;");
  const auto stiff = [](double rate) {
    return [rate](double t, const Var& y, const Var&) { return rate * (std::cos(t) - y); };
  };
  fails(stiff(1e7), {}, "stiff at t = 0.000");
  fails(stiff(1e3), {.most_steps = 20}, "20 steps reach only t = ");
  EXPECT_NEAR(row(integrate(stiff(2e3), {}, number(1), {0, 2}), 1).item(),
              std::cos(2) + std::sin(2) / 2e3, 1e-5);
}

TEST(Ode, MisuseIsRefused) {
  const auto refused = [](const RightHandSide& f, const std::vector<double>& times,
                          const OdeOptions& options, const char* text) {
    EXPECT_THAT([&] { integrate(f, {}, number(0.1), times, options); }, throws<UsageError>(text));
  };
  refused(squared, {1, 0}, {}, "times that rise");
  refused(squared, {0, NAN, 1}, {}, "times that rise");
  refused(squared, {0, 1}, {OdeMethod::rk4}, "a positive step");
  refused(squared, {0, 1}, {OdeMethod::rk4, 1e-300}, "exceed most_steps");
  refused([](double, const Var& y, const Var&) { return stack({y, y}); }, {0, 1}, {}, "has shape");
  Tape tape;
  const Var stray = tape.variable(number(1));
  refused([&](double, const Var& y, const Var&) { return stray * y; }, {0, 1}, {},
          "pass it in the weights");
}

TEST(Ode, WrapContinuesPeriodically) {
  const Tensor x = Tensor::from(Device::cpu(), std::vector{1.0, 2.0, 3.0});
  EXPECT_THAT(wrap(x, 0, 2).value().to_vector(), testing::ElementsAre(2, 3, 1, 2, 3, 1, 2));
}

}  // namespace
}  // namespace fieldgrad
