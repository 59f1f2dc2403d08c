#include "bench/measure.hpp"
#include "fieldgrad/fieldgrad.hpp"

namespace fieldgrad::bench {

Figures measure_gradient(const Device& device, const Problem& problem) {
  // One material, whose modulus in each cell is that of the cell's label.
  const Problem plain{.grid = check_solve(problem, device).grid,
                      .materials = {{.E = 1, .nu = problem.materials[0].nu}},
                      .fixes = problem.fixes};
  const NdArray moduli(plain.grid.cell_shape(), Type::float64);
  for (Index cell = 0; cell < moduli.size(); ++cell)
    moduli.values<double>()[cell] =
        *problem.materials[problem.image ? problem.image[cell] : 0].E.number();

  double iterations = 0;
  Figures figures;
  Tensor gradient;
  const double seconds = median_seconds(device, 1, [&] {
    iterations = 0;
    gradient = {};
    VoxelNetwork network(plain, device, {.progress = [&](const Progress&) { ++iterations; }});
    Tape tape;
    const Var modulus = tape.variable(Tensor::from(device, moduli));
    const Var u = network.solve({{"material[0].E", modulus}}).nodal_values();
    gradient = tape.gradient(dot(u, u), modulus);
  });
  const auto peak = static_cast<double>(device.peak_bytes());
  // Displacements alone drive the body, so scaling all moduli changes nothing.
  const Var by_logarithm = gradient * Tensor::from(device, moduli);
  return {{"seconds", seconds},
          {"iterations", iterations},
          {"peak_bytes", peak},
          {"answer", std::sqrt(dot(gradient, gradient).item())},
          {"error", sum(by_logarithm).item() / sum(abs(by_logarithm)).item()}};
}

}  // namespace fieldgrad::bench
