// HiDeNN as first published: Adam trains nodal values and nodal positions together, and a penalty
// keeps elements from inverting. `adapt` is the quicker and safer form of it.
#include <cstdio>
#include <fieldgrad/fieldgrad.hpp>

int main() try {
  using namespace fieldgrad;
  const Device device = Device::automatic();
  const Mesh mesh = l_shape_mesh({8, 8}, {2, 2}, Element::triangle);
  const Problem problem{.physics = Physics::heat,
                        .materials = {{.conductivity = 1}},
                        .fixes = {{.on = "notch", .temperature = 0}},
                        .loads = {{.source = 1}}};
  MeshNetwork network(mesh, problem, device);
  const auto [motions, freedoms] = allowed_motions(network);
  const Var volumes = network.volumes(network.positions());
  const Index nodes = mesh.node_count();

  // The weights are the temperatures, and then how far each node moves, in tenths.
  const auto positions = [&](const Var& weights) {
    const Var moves = motions(slice(weights, 0, nodes, nodes + freedoms)) / 10;
    return network.positions() + reshape(moves, network.positions().shape());
  };
  const auto loss = [&](const Var& weights) {
    const Inputs moved{{positions_key, positions(weights)}};
    const Var values =
        network.with_supports(reshape(slice(weights, 0, 0, nodes), network.nodal_shape()), moved);
    const Var shrinkage = relu(0.05 - network.volumes(positions(weights)) / volumes);
    return network.potential_energy(values, moved) + 10 * dot(shrinkage, shrinkage);
  };
  Adam adam(Tensor::full(device, {nodes + freedoms}, 0), {.rate = 5e-3});
  for (int step = 0; step < 3000; ++step) adam.step(loss);
  network.fields(network.solve({{positions_key, positions(adam.x())}}))
      .draw(Field::temperature, "hidenn.png", "HiDeNN");

  const Adapted adapted = adapt(mesh, problem, device);
  const double trained = loss(adam.x()).item();
  std::printf(
      "potential energy: %.5f on the fixed mesh, %.5f after 3000 steps of Adam, %.5f after %zu of "
      "adapt\n",
      adapted.before.potential_energy, trained, adapted.after.potential_energy,
      adapted.history.size() - 1);
  return trained < adapted.before.potential_energy ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
