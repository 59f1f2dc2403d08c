// Where a cantilever's material does most for its stiffness: the gradient of its compliance.
#include <cstdio>
#include <fieldgrad/fieldgrad.hpp>

int main() try {
  using namespace fieldgrad;
  const Device device = Device::automatic();
  const Problem beam{.grid = {.cells = {96, 32, 32}, .spacing = {1e-3}},
                     .materials = {{.E = 70e9, .nu = 0.3}},
                     .fixes = {{.on = "xmin", .ux = 0, .uy = 0, .uz = 0}},
                     .loads = {{.on = "xmax", .traction = {0, 0, -1e6}}}};
  VoxelNetwork network(beam, device);

  Tape tape;
  const Var modulus = tape.variable(Tensor::full(device, beam.grid.cell_shape(), 70e9));
  const Response response = network.solve({{"material[0].E", modulus}});
  const Var compliance = dot(response.internal_forces(), response.nodal_values());
  const Tensor gradient = tape.gradient(compliance, modulus);
  draw_field("sensitivity.png", network.grid(), gradient.to_host(), "Cantilever",
             "d compliance / d E");

  // Doubling every modulus halves the compliance.
  const double exponent = dot(gradient, modulus.value()).item() / compliance.item();
  std::printf("the compliance, %.6g J, goes as E^%.6f\n", compliance.item(), exponent);
  return std::abs(exponent + 1) < 1e-5 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
