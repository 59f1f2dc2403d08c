// Trains an iteration on a small square of one material, and solves a perforated steel plate eight
// times as wide with it.
#include <cstdio>
#include <fieldgrad/fenn/solve.hpp>
#include <fieldgrad/surrogate/iteration.hpp>

int main() try {
  using namespace fieldgrad;
  const Problem square{.plane = Plane::stress,
                       .grid = {.cells = {16, 16}},
                       .materials = {{.E = 1, .nu = 0.25}},
                       .fixes = {{.on = "xmin", .ux = 0, .uy = 0}}};
  const Problem plate{.plane = Plane::stress,
                      .grid = {.cells = {128, 128}, .spacing = {1e-3}},
                      .materials = {{.E = 210e9, .nu = 0.3},
                                    {.where = "sin(98 * x) * sin(98 * y) > 0.7", .is_void = true}},
                      .fixes = {{.on = "ymin", .ux = 0, .uy = 0}},
                      .loads = {{.on = "ymax", .traction = {1e6, 0}}}};

  LearnedIteration iteration(Physics::elasticity, 2);
  const int untrained = iteration.solve(plate).iterations;
  iteration.train({square});
  iteration.save("iteration.safetensors");

  const IteratedSolution found = LearnedIteration::load("iteration.safetensors").solve(plate);
  std::printf("%d iterations to an error of %.1e; untrained %d; multigrid %d\n", found.iterations,
              found.error, untrained, solve(plate).iterations);
  return found.iterations < untrained ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
