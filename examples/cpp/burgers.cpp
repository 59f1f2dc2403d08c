// A convolutional neural ODE learns Burgers' equation, u_t = -u u_x + nu u_xx on a ring, from
// trajectories alone, and is judged on starts that it has not seen.
#include <cstdio>
#include <fieldgrad/fieldgrad.hpp>
#include <numbers>

int main() try {
  using namespace fieldgrad;
  const Device device = Device::automatic();
  constexpr Index count = 40, points = 64, modes = 3;
  constexpr double spacing = 2 * std::numbers::pi / points, viscosity = 0.1;

  const auto burgers = [](double /*t*/, const Var& u, const Var& /*weights*/) {
    const Var ring = wrap(u, 2, 1);
    const Var left = slice(ring, 2, 0, points), right = slice(ring, 2, 2, points + 2);
    return (square(left) - square(right)) / (4 * spacing) +
           viscosity * (left - 2 * u + right) / (spacing * spacing);
  };
  std::vector<double> places(points), times(21);
  for (Index n = 0; n < points; ++n) places[n] = spacing * static_cast<double>(n);
  for (std::size_t n = 0; n < times.size(); ++n) times[n] = 0.1 * static_cast<double>(n);
  const Var x = Tensor::from(device, places);
  Var starts;
  for (int k = 1; k <= modes; ++k) {
    const auto random = [&](int seed) { return Tensor::random(device, {count, 1, 1}, seed); };
    accumulate(starts, random(k) / k * sin(k * x + std::numbers::pi * random(modes + k)));
  }

  // `integrate` puts time first, and the data have the trajectory first.
  const Var states = integrate(burgers, {}, starts, times);
  std::vector<Var> each;
  each.reserve(count);
  for (Index n = 0; n < count; ++n)
    each.push_back(reshape(slice(states, 1, n, n + 1), {std::ssize(times), 1, points}));
  const Trajectories data{stack(each).value().to_host(), times};

  const TrainedNeuralOde trained =
      train_neural_ode(data, device, {.layers = {16, 16}, .epochs = 100});
  if (!trained.failure.empty()) throw ConvergenceError(trained.failure);
  draw_worst("burgers.png", data, trained, "Burgers");
  std::printf("error from %zu unseen starts: %.2f%%\n", trained.test_errors.size(),
              100 * trained.test_error);
  return trained.test_error < 0.03 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
