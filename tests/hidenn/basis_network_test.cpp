#include "tests/autodiff/derivatives.hpp"
#include "tests/fenn/samples.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(Convolution);

const SolverOptions precise{.tolerance = 1e-11};

TEST_P(Convolution, IsExactForACubicFieldInASolid) {
  // u = (x y^2, 0, x^3) / 100, with mu = lambda = 1.
  const Problem problem{
      .grid = {{4, 3, 3}, {0.25, 0.4, 0.3}},
      .materials = {{.E = 2.5, .nu = 0.25}},
      .fixes = {{.on = {"xmin", "ymin", "ymax", "zmin", "zmax"},
                 .ux = "x * y^2 / 100",
                 .uy = 0,
                 .uz = "x^3 / 100"}},
      .loads = {{.body = {"-2 * x / 100", "-4 * y / 100", "-6 * x / 100"}},
                {.on = "xmax", .traction = {0, "2 * x * y / 100", "3 * x^2 / 100"}},
                {.on = "xmax", .pressure = "-3 * y^2 / 100"}}};
  const Solution found = solve(problem, Basis{3}, device(), precise);
  EXPECT_LT(error_of(found, Field::displacement,
                     [](double x, double y, double) {
                       return std::vector{x * y * y / 100, 0.0, x * x * x / 100};
                     }),
            1e-9);
  EXPECT_LT(error_of(found, Field::stress,
                     [](double x, double y, double) {
                       return std::vector{0.03 * y * y, 0.01 * y * y, 0.01 * y * y,
                                          0.0,          0.03 * x * x, 0.02 * x * y};
                     }),
            1e-8);
  for (int c = 0; c < 3; ++c) EXPECT_NEAR(found.reactions[0][c], -found.applied_force[c], 1e-10);
}

TEST_P(Convolution, HasGradientsForPositionsMaterialsLoadsAndSupports) {
  const Problem heat{.physics = Physics::heat,
                     .thickness = 0.3,
                     .grid = {{6, 5}, {0.2, 0.25}},
                     .materials = {{.conductivity = 2}},
                     .fixes = {{.on = "xmin", .temperature = 1}},
                     .loads = {{.source = "sin(3 * x + y)"},
                               {.on = "ymax", .convection = {{3, "x^2"}}},
                               {.on = "xmax", .flux = 0.5}}};
  const Problem solid{.grid = {{3, 2, 2}, {0.4, 0.5, 0.5}},
                      .materials = {{.E = 2, .nu = 0.3}},
                      .fixes = {clamp("xmin")},
                      .loads = {{.on = "xmax", .force = {0.1, "y * z", -0.2}}}};
  for (const auto& [problem, keys] :
       {std::pair{heat,
                  std::vector<std::string>{"material[0].conductivity",
                                           "load[1].convection.coefficient", "fix[0].temperature"}},
        {solid, {"material[0].E", "load[0].force[2]"}}}) {
    BasisNetwork network(problem, {2}, device(), precise),
        plain(problem, {2}, Device::cpu(), precise);
    std::map<std::string, Tensor> start;
    for (const std::string& key : keys)
      start[key] = random_tensor(Device::cpu(), key[0] == 'm' ? plain.grid().cell_shape() : Shape{},
                                 1, 1, 2);
    const auto there = [&](const Tensor& values, const BasisNetwork& own) {
      return Tensor::from(own.positions(0).device(), values.to_host());
    };
    for (const int d : {0, 1}) {
      const Tensor own = plain.positions(d);
      start[std::string("positions.") + "xy"[d]] =
          (own + 0.03 * random_tensor(own.device(), own.shape(), 2)).value();
    }
    for (auto& [key, values] : start) values = there(values, plain);
    const auto loss = [](BasisNetwork& own, const Inputs& inputs) {
      const Response response = own.solve(inputs);
      return sum(square(response.nodal_values())) + BasisNetwork::potential_energy(response) +
             mean(square(response.field(response.solid ? Field::stress : Field::heat_flux)));
    };
    Tape tape;
    Inputs inputs;
    std::vector<Var> variables;
    variables.reserve(start.size());
    for (const auto& [key, values] : start)
      variables.push_back(inputs[key] = tape.variable(there(values, network)));
    const std::vector<Tensor> gradients = tape.gradients(loss(network, inputs), variables);
    for (std::size_t n = 0; const auto& [key, values] : start) {
      const Var change = 1e-5 * random_tensor(values.device(), values.shape(), 3, 0.2, 1);
      const auto at = [&, &name = key](double sign) {
        Inputs moved(start.begin(), start.end());
        moved[name] = moved[name] + sign * change;
        return loss(plain, moved).item();
      };
      EXPECT_NEAR((at(1) - at(-1)) / 2 / dot(there(gradients[n++], plain), change).item(), 1, 1e-5)
          << key;
    }
  }
}

}  // namespace
}  // namespace fieldgrad
