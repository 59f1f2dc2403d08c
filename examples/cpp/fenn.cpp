// The finite element network as published: one loss, the forces that are out of balance, and three
// choices of what is learnable. For real work, `solve` and `identify` are far quicker.
#include <cstdio>
#include <fieldgrad/fieldgrad.hpp>

int main() try {
  using namespace fieldgrad;
  const Device device = Device::automatic();
  const Problem plate{.plane = Plane::stress,
                      .grid = {.cells = {8, 6}},
                      .materials = {{.E = 1, .nu = 0.3}},
                      .fixes = {{.on = "xmin", .ux = 0, .uy = 0}},
                      .loads = {{.on = "xmax", .traction = {1, 0}}}};
  VoxelNetwork network(plate, device, {.tolerance = 1e-12});
  const Tensor free = network.free_values();
  const Var true_alpha = 1 + 0.3 * Tensor::random(device, plate.grid.cell_shape(), 1);
  const Var uniform_u = network.solve().nodal_values();
  const Var true_u = network.solve({{"material[0].E", true_alpha}}).nodal_values();

  // `hidden` marks the displacements that are learned. They start as those of alpha = 1.
  const auto train = [&](const char* name, bool learns_alpha, const Var& hidden) {
    const Index cells = true_alpha.size();
    const auto alpha = [&](const Var& x) {
      return learns_alpha ? exp(reshape(slice(x, 0, 0, cells), true_alpha.shape())) : true_alpha;
    };
    const auto u = [&](const Var& x) {
      return select(hidden.value(), reshape(slice(x, 0, cells, x.size()), free.shape()), true_u);
    };
    Lbfgs optimiser(pad(reshape(uniform_u, {free.size()}), 0, cells, 0).value(), {.memory = 30});
    const int steps = optimiser.minimise(
        [&](const Var& x) {
          return sum(square(network.at(u(x), {{"material[0].E", alpha(x)}}).imbalance() * free)) /
                 2;
        },
        20'000, 1e-4);
    const double error = std::max(mean(abs(alpha(optimiser.x()) / true_alpha - 1)).item(),
                                  (sum(abs(u(optimiser.x()) - true_u)) / sum(abs(true_u))).item());
    std::printf("%-28s error %.1e after %d steps\n", name, error, steps);
    return error;
  };
  const Var some = free * relu(Tensor::random(device, free.shape(), 2) - 0.7);
  const double worst =
      std::max({train("forward", false, free), train("inverse, full field", true, 0 * free),
                train("inverse, 15% not measured", true, some)});
  return worst < 1e-6 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
