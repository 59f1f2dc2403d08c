// Finds a stiff lump in a squeezed block of tissue, from noisy displacements such as volume
// correlation gives. The data come from a grid that is twice as fine, and lie between the nodes.
#include <cstdio>
#include <fieldgrad/fieldgrad.hpp>

using namespace fieldgrad;

namespace {

constexpr double size = 32;  // mm; moduli are in kPa.
constexpr Index cells = 24;
constexpr double noise = 2e-3;

Problem block(Index count) {
  return {.grid = {.cells = {count, count, count}, .spacing = {size / static_cast<double>(count)}},
          .materials = {{.E = 10, .nu = 0.4}},
          .fixes = {{.on = "zmin", .ux = 0, .uy = 0, .uz = 0}},
          .loads = {{.on = "zmax", .pressure = 0.2}}};
}

Points scan(const Device& device) {
  Problem truth = block(2 * cells);
  truth.materials.push_back(
      {.where = "(x - 19)^2 + (y - 14)^2 + (z - 17)^2 < 6^2", .E = 40, .nu = 0.4});
  const NdArray positions =
      (size / 2 * (1 + Tensor::random(device, {20'000, 3}, 1))).value().to_host();
  const Var exact = PointSampler(device, truth.grid,
                                 positions)(VoxelNetwork(truth, device).solve().nodal_values());
  const Var seen = exact + noise * std::sqrt(3.0) * Tensor::random(device, exact.shape(), 2);
  return {positions, rotate_axes(seen, 1).value().to_host()};
}

}  // namespace

int main() try {
  const Device device = Device::automatic();
  Problem guess = block(cells);
  guess.materials[0].E = 25;
  const Identified found =
      identify(guess, {{"material[0].E", Unknown::Kind::field}},
               {{.measured = {.points = scan(device), .noise = noise}}}, device);

  // The lump is where the modulus is above the geometric mean of its own and the tissue's.
  const NdArray modulus = found.maps.at("E");
  double count = 0, inside = 0, outside = 0, centre[3] = {};
  for (Index cell = 0; cell < modulus.size(); ++cell) {
    (modulus[cell] > 20 ? inside : outside) += modulus[cell];
    if (modulus[cell] <= 20) {
      modulus.values<double>()[cell] = NAN;
      continue;
    }
    ++count;
    for (Index d = 0, rest = cell; d < 3; ++d, rest /= cells)
      centre[d] += (static_cast<double>(rest % cells) + 0.5) * size / cells;
  }
  draw_field("inclusion.png", found.grid(), modulus, "The lump", "E (kPa)");
  const double radius = std::cbrt(count * 3 / (4 * M_PI)) * size / cells;
  const double tissue = outside / (static_cast<double>(modulus.size()) - count);
  std::printf(
      "after %d iterations: centre (%.2f, %.2f, %.2f), radius %.2f, E %.1f in tissue of %.2f\n",
      found.iterations, centre[0] / count, centre[1] / count, centre[2] / count, radius,
      inside / count, tissue);
  std::printf("the truth: centre (19, 14, 17), radius 6, E 40 in tissue of 10\n");
  const double miss =
      std::hypot(centre[0] / count - 19, centre[1] / count - 14, centre[2] / count - 17);
  return miss < 0.5 && std::abs(radius - 6) < 0.5 && std::abs(tissue - 10) < 0.3 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
