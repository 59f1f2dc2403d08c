// The error against the number of unknowns at a re-entrant corner, on fixed and on adapted meshes.
#include <cstdio>
#include <fieldgrad/fieldgrad.hpp>

int main() try {
  using namespace fieldgrad;
  const std::string exact = "(x^2 + y^2)^(1/3) * sin(pi/2 + 2/3 * atan2(-x - y, y - x))";
  const std::string size = "2/3 * (x^2 + y^2)^(-1/6) * ";
  const std::string angle = "(pi/4 + atan2(-x - y, y - x) / 3)";
  const Problem problem{.physics = Physics::heat,
                        .materials = {{.conductivity = 1}},
                        .fixes = {{.on = "notch", .temperature = 0}},
                        .loads = {{.on = "xmin", .flux = size + "sin" + angle},
                                  {.on = "xmax", .flux = "-" + size + "sin" + angle},
                                  {.on = "ymin", .flux = "-" + size + "cos" + angle},
                                  {.on = "ymax", .flux = size + "cos" + angle}}};
  Series fixed{"fixed"};
  Series adapted{"adapted"};
  std::printf("unknowns    fixed  adapted\n");
  for (const Index cells : {4, 8, 16, 32, 64}) {
    const Mesh mesh = l_shape_mesh({cells, cells}, {2, 2}, Element::triangle, {-1, -1});
    const Adapted result = adapt(mesh, problem, Device::automatic(), {.exact = {exact}});
    fixed.x.push_back(static_cast<double>(mesh.node_count() - cells - 1));
    fixed.y.push_back(result.before.true_error.value_or(NAN));
    adapted.y.push_back(result.after.true_error.value_or(NAN));
    std::printf("%8.0f %7.2f%% %7.2f%%\n", fixed.x.back(), 100 * fixed.y.back(),
                100 * adapted.y.back());
  }
  adapted.x = fixed.x;
  draw_convergence("l_shape.png", {fixed, adapted}, "L-shape", "unknowns",
                   "error in the energy norm", true);
  return adapted.y.back() < fixed.y.back() / 2 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
