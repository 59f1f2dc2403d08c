// FEA-Net's three tasks: from pairs of load and response images, learn the filter, the constants
// and the phases. The first two train on 13 x 13 nodes and are tested on 61 x 61.
#include <cstdio>
#include <fieldgrad/fieldgrad.hpp>

using namespace fieldgrad;

namespace {

const Material steel{.E = 200e9, .nu = 0.25};
const Material copper{.E = 120e9, .nu = 0.34};

Problem plate(Index nodes, std::vector<Material> materials) {
  return {.plane = Plane::stress,
          .grid = {.cells = {nodes - 1, nodes - 1}},
          .materials = std::move(materials),
          .fixes = {{.on = {"xmin", "xmax", "ymin", "ymax"}, .ux = 0, .uy = 0}}};
}

LoadPair respond_to(const Problem& problem, const Device& device, std::uint64_t seed) {
  VoxelNetwork network(problem, device, {.tolerance = 1e-12});
  const Var load =
      1e6 * Tensor::random(device, network.nodal_shape(), seed) * network.free_values();
  return {load.value(), network.solve({{nodal_loads_key, load}}).nodal_values().value()};
}

double error_of(const Var& found, const Var& exact) {
  return std::sqrt(sum(square(found - exact)).item() / sum(square(exact)).item());
}

NdArray components_last(const Tensor& image) { return rotate_axes(image, 1).value().to_host(); }

}  // namespace

int main() try {
  const Device device = Device::automatic();
  const LoadPair training = respond_to(plate(13, {steel}), device, 1);
  const LoadPair test = respond_to(plate(61, {steel}), device, 2);

  const double of_filter = error_of(respond(learn_filter({training}), test.load), test.response);
  std::printf("the filter predicts the large image to %.1e\n", of_filter);

  const Identified found =
      identify(plate(13, {{.E = 1e9, .nu = 0}}), {{"material[0].E"}, {"material[0].nu"}},
               {{.nodal_loads = components_last(training.load),
                 .measured = {.field = components_last(training.response)}}},
               device, {.method = Method::equilibrium});
  const double of_young = std::abs(found.unknowns[0].value / 200e9 - 1);
  const double of_poisson = std::abs(found.unknowns[1].value / 0.25 - 1);
  const double of_constants =
      error_of(respond_to(plate(61, found.materials), device, 2).response, test.response);
  std::printf("E is right to %.1e and nu to %.1e; they predict the large image to %.1e\n", of_young,
              of_poisson, of_constants);

  Material grains = copper;
  grains.where = "sin(x / 3) * cos(y / 4) > 0.3";
  const Problem mixed = plate(61, {steel, grains});
  const Tensor shares = learn_phases(plate(61, {steel, copper}), {respond_to(mixed, device, 3)});
  draw_field("phases.png", check_solve(mixed, device).grid, shares.to_host(), "Learned phases",
             "share of copper");
  int wrong = 0;
  const std::vector<double> learned = shares.to_vector();
  for (int cell = 0; cell < 60 * 60; ++cell) {
    const int x = cell % 60, y = cell / 60;
    wrong += (learned[cell] > 0.5) != (std::sin((x + 0.5) / 3) * std::cos((y + 0.5) / 4) > 0.3);
  }
  std::printf("%d of 3600 cells have the wrong phase\n", wrong);
  return std::max({of_filter, of_young, of_poisson, of_constants}) < 1e-8 && wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
