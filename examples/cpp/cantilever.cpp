// A steel cantilever with a load at its tip, beside beam theory.
#include <cmath>
#include <cstdio>
#include <fieldgrad/fieldgrad.hpp>

int main() try {
  using namespace fieldgrad;
  const Problem beam{.grid = {.cells = {200, 10, 10}, .spacing = {1e-3}},
                     .materials = {{.E = 210e9, .nu = 0.3}},
                     .fixes = {{.on = "xmin", .ux = 0, .uy = 0, .uz = 0}},
                     .loads = {{.on = "xmax", .force = {0, 0, -100}}}};
  const Solution solution = solve(beam);
  solution.draw(Field::von_mises, "cantilever.png", "Cantilever");

  const double deflection = 2 * solution.strain_energy / 100;
  const double theory = 100 * std::pow(0.2, 3) / (3 * 210e9 * std::pow(0.01, 4) / 12);
  std::printf("deflection %.4g m; beam theory gives %.4g m\n", deflection, theory);
  return std::abs(deflection / theory - 1) < 0.02 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
