#include "bench/measure.hpp"
#include "fieldgrad/fieldgrad.hpp"

namespace fieldgrad::bench {

Figures measure_energy(const Device& device, Index size, const std::filesystem::path& folder) {
  Mesh mesh = box_mesh({size, size, size}, {1, 1, 1}, Element::tetrahedron);
  const NdArray values(mesh.nodes.shape(), Type::float64);
  const std::span nodes = mesh.nodes.values<double>();
  for (Index n = 0; n < values.size(); ++n) {
    nodes[n] += 0.15 * std::sin(static_cast<double>(n * n % 10007)) / static_cast<double>(size);
    values.values<double>()[n] = 0.01 * std::sin(3 * nodes[n] + static_cast<double>(n % 3));
  }
  const ElementBlock& cells =
      *std::ranges::find(mesh.blocks, Element::tetrahedron, &ElementBlock::type);
  write_npy(folder / "nodes.npy", mesh.nodes);
  write_npy(folder / "values.npy", values);
  write_npy(folder / "cells.npy", NdArray({cells.size(), 4}, cells.corners));

  MeshNetwork network(
      mesh, {.materials = {{.E = 1000, .nu = 0.3}}, .fixes = {{.on = "body", .ux = 0}}}, device);
  const Tensor displacements = rotate_axes(Tensor::from(device, values), -1).value();
  Var energy;
  std::vector<Tensor> gradients;
  const double seconds = median_seconds(device, size < 50 ? 20 : 1, [&] {
    Tape tape;
    const Var u = tape.variable(displacements);
    const Var x = tape.variable(network.positions());
    const Var found = network.strain_energy(u, {{positions_key, x}});
    energy = found.value();
    gradients = tape.gradients(found, {u, x});
  });
  return {{"seconds", seconds},
          {"answer", energy.item()},
          {"of_values", dot(gradients[0], gradients[0]).item()},
          {"of_positions", dot(gradients[1], gradients[1]).item()}};
}

}  // namespace fieldgrad::bench
