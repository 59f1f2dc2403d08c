#include "tests/fenn/samples.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(Thermoelastic);

Problem heated(const Grid& grid) {
  return {.physics = Physics::thermoelasticity,
          .reference_temperature = 20,
          .grid = grid,
          .materials = {{.E = 100, .nu = 0.25, .conductivity = 1, .expansion = 1e-3}},
          .fixes = {{.on = "all", .temperature = 30}}};
}

TEST_P(Thermoelastic, ExpandsFreelyWithoutStress) {
  const Solution solution = solve(heated({{7, 5, 4}, {1, 2, 0.5}}), device());
  EXPECT_LT(error_of(solution, Field::strain, uniform({0.01, 0.01, 0.01, 0, 0, 0})), 1e-6);
  EXPECT_LT(solution.statistics()[0].max_von_mises, 1e-5);
  EXPECT_LT(solution.strain_energy, 1e-11);
}

TEST_P(Thermoelastic, IsCompressedBetweenWalls) {
  Problem problem = heated({{10, 4, 3}});
  problem.materials[0].nu = 0;
  problem.fixes = {{.on = "xmin", .ux = 0, .temperature = 20},
                   {.on = "xmax", .ux = 0, .temperature = 60}};
  problem.materials[0].expansion = {};
  problem.materials[0].expansion_tensor = {{1e-3, 0, 0}, {0, 0, 0}, {0, 0, 0}};
  const Solution solution = solve(problem, device());
  EXPECT_LT(error_of(solution, Field::stress, uniform({-2, 0, 0, 0, 0, 0})), 1e-6);
  EXPECT_THAT(solution.reactions[0], near({24, 0, 0}, 3e-5));
  EXPECT_THAT(solution.heat_flows, near({-48, 48}, 5e-5));
}

TEST_P(Thermoelastic, HasAStressAcrossThePlaneInPlaneStrainOnly) {
  for (const bool as_tensor : {false, true}) {
    Problem problem = heated({{9, 6}});
    if (as_tensor) {
      problem.materials[0].expansion = {};
      problem.materials[0].expansion_tensor = {{1e-3, 0, 0}, {0, 1e-3, 0}, {0, 0, 1e-3}};
    }
    problem.plane = Plane::stress;
    EXPECT_LT(error_of(solve(problem, device()), Field::strain, uniform({0.01, 0.01, 0})), 1e-6);
    problem.plane = Plane::strain;
    const Solution solution = solve(problem, device());
    EXPECT_LT(error_of(solution, Field::strain, uniform({0.0125, 0.0125, 0})), 1e-6);
    EXPECT_LT(error_of(solution, Field::von_mises, uniform({1})), 1e-5);
    EXPECT_NEAR(solution.strain_energy, 54 * 0.005, 1e-9);
  }
}

TEST_P(Thermoelastic, NeedsSomethingToSetTheTemperature) {
  Problem problem = heated({{3, 3, 3}});
  problem.fixes = {clamp("xmin")};
  EXPECT_THAT([&] { solve(problem, device()); }, throws("nothing sets the temperature"));
}

}  // namespace
}  // namespace fieldgrad
