// A difference stencil as the weights of a network. This learns one that disperses less than
// Taylor's, recovers one from traces, and learns a field by minimising a stencil's residual.
#include <cstdio>
#include <fieldgrad/fieldgrad.hpp>
#include <numbers>

using namespace fieldgrad;

namespace {

using std::numbers::pi;

double norm(const Var& values) { return std::sqrt(dot(values, values).item()); }

// The stencil, from Taylor's, whose traces come closest to these.
Tensor fitted(const WaveNetwork& network, const Var& traces) {
  Lbfgs optimiser(network.stencil(), {.longest_step = 0.02});
  optimiser.minimise([&](const Var& stencil) {
    return sum(square(network.propagate({.stencil = stencil}).traces - traces)) /
           dot(traces, traces);
  });
  return optimiser.x();
}

// Waves of about six points, and some of under three.
Survey square_of(int refinement, int order, const std::vector<double>& source) {
  return {.grid = {{60 * refinement + 1, 60 * refinement + 1}, {1.0 / refinement}},
          .materials = {{.velocity = 1}},
          .step = 0.125,
          .samples = 640,
          .wavelet = {.ricker = 0.11},
          .shots = {{{{source}}, {{{55, 5}}, {{50, 25}}, {{45, 45}}, {{20, 30}}}}},
          .order = order,
          .layer = 10 * refinement};
}

bool disperses_less(const Device& device) {
  const WaveOptions precise{.precision = Type::float64, .fastest = 1.5};
  const auto coarse = [&](const std::vector<double>& source) {
    return WaveNetwork(square_of(1, 6, source), device, precise);
  };
  const auto exact = [&](const std::vector<double>& source) {
    return WaveNetwork(square_of(3, 8, source), device, precise).propagate().traces;
  };
  const Tensor learned = fitted(coarse({5, 5}), exact({5, 5}));

  const WaveNetwork unseen = coarse({8, 52});
  const Var truth = exact({8, 52});
  const double before = norm(unseen.propagate().traces - truth) / norm(truth),
               after = norm(unseen.propagate({.stencil = learned}).traces - truth) / norm(truth);
  const std::vector<double> weights = learned.to_vector();
  std::printf(
      "stencil = [%.5f, %.5f, %.5f] is off by %.1f%% for another source, and Taylor's by %.1f%%\n",
      weights[0], weights[1], weights[2], 100 * after, 100 * before);
  return after < 0.7 * before;
}

bool is_recovered(const Device& device) {
  const WaveNetwork network(square_of(1, 6, {5, 5}), device, {.precision = Type::float64});
  const Tensor secret = Tensor::from(device, {1.56, -0.19, 0.022});
  const double error =
      norm(fitted(network, network.propagate({.stencil = secret}).traces) - secret);
  std::printf("a stencil is recovered from four traces to %.1e\n", error);
  return error < 1e-6;
}

// Laplace's equation on the unit square, with sin(pi x) on one side and zero on the others.
bool learns_a_field(const Device& device) {
  constexpr Index cells = 16, nodes = cells + 1;
  std::vector<double> exact, inside;
  for (Index row = 0; row < nodes; ++row) {
    for (Index column = 0; column < nodes; ++column) {
      const double x = static_cast<double>(column) / cells, y = static_cast<double>(row) / cells;
      exact.push_back(std::sin(pi * x) * std::sinh(pi * y) / std::sinh(pi));
      inside.push_back(row % cells != 0 && column % cells != 0 ? 1 : 0);
    }
  }
  const Tensor truth = Tensor::from(device, exact).reshaped({1, 1, nodes, nodes}),
               free = Tensor::from(device, inside).reshaped(truth.shape());
  const Tensor stencil = Tensor::from(device, {1, 4, 1, 4, -20, 4, 1, 4, 1}).reshaped({1, 1, 3, 3});
  Lbfgs optimiser(Tensor::full(device, truth.shape(), 0));
  optimiser.minimise(
      [&](const Var& field) {
        return sum(square(convolve(select(free, field, truth), stencil, {}, Padding::valid)));
      },
      2000);
  const double error = norm(select(free, optimiser.x(), truth) - truth) / norm(truth);
  std::printf("the field of least residual is off by %.1e\n", error);
  return error < 1e-6;
}

}  // namespace

int main() try {
  const Device device = Device::automatic();
  return disperses_less(device) && is_recovered(device) && learns_a_field(device) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
