// A neural ODE by hand: a network learns a damped pendulum from short trajectories, and then
// follows it for five times as long from starts that it has not seen.
#include <cstdio>
#include <fieldgrad/fieldgrad.hpp>

int main() try {
  using namespace fieldgrad;
  const Device device = Device::automatic();
  const auto pendulum = [](double /*t*/, const Var& y, const Var& /*weights*/) {
    const Var angle = slice(y, 1, 0, 1), speed = slice(y, 1, 1, 2);
    return concatenate({speed, -sin(angle) - 0.2 * speed}, 1);
  };
  const auto starts = [&](double size, std::uint64_t seed) {
    return cast(size * Tensor::random(device, {64, 2}, seed), Type::float32);
  };

  const Network network({2}, {{32, Activation::silu}, {32, Activation::silu}, {2}});
  const auto learned = [&](double /*t*/, const Var& y, const Var& weights) {
    return network(weights, y);
  };
  const std::vector<double> times{0, 0.5, 1, 1.5, 2};
  const Var seen = starts(2, 1), data = integrate(pendulum, {}, seen, times);

  constexpr int steps = 1500;
  Adam adam(network.fresh_weights(device, 1, Type::float32, 0.1), {.square_momentum = 0.99});
  for (int step = 0; step < steps; ++step) {
    adam.options.rate = 0.01 * (steps - step) / steps;
    adam.step([&](const Var& weights) {
      const Var states =
          integrate(learned, weights, seen, times, {.method = OdeMethod::rk4, .step = 0.5});
      return mean(square(states - data));
    });
  }

  const std::vector<double> longer{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  const Var unseen = starts(1.5, 2), truth = integrate(pendulum, {}, unseen, longer);
  const Var miss = integrate(learned, adam.x(), unseen, longer) - truth;
  const double error = std::sqrt(dot(miss, miss).item() / dot(truth, truth).item());
  std::printf("error from unseen starts: %.2f%%\n", 100 * error);
  return error < 0.02 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
