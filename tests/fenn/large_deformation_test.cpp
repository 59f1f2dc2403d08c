#include "tests/fenn/samples.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(LargeDeformation);

// With lambda = mu = 1.
Problem rubber(const Grid& grid) {
  return {.physics = Physics::neo_hookean, .grid = grid, .materials = {{.E = 2.5, .nu = 0.25}}};
}

// The lateral stretch at which the sides are free, and the nominal stress, in simple tension.
std::pair<double, double> uniaxial(double stretch) {
  double side = 1;
  for (int n = 0; n < 50; ++n)
    side -= (side * side - 1 + std::log(stretch * side * side)) / (2 * side + 2 / side);
  return {side, stretch + (std::log(stretch * side * side) - 1) / stretch};
}

TEST_P(LargeDeformation, FollowsTheClosedFormBetweenFrictionlessPlatens) {
  for (const double stretch : {0.6, 1.8}) {
    Problem problem = rubber({{5, 4, 4}, {0.2, 0.25, 0.5}});
    problem.fixes = {{.on = "xmin", .ux = 0}, {.on = "xmax", .ux = stretch - 1}};
    const Solution solution = solve(problem, device(), {.steps = 3});
    const double side = uniaxial(stretch).first;
    const double nominal = uniaxial(stretch).second;
    EXPECT_LT(error_of(solution, Field::displacement,
                       [&](double x, double y, double z) {
                         return std::vector{(stretch - 1) * x, (side - 1) * (y - 0.5),
                                            (side - 1) * (z - 1)};
                       }),
              1e-6);
    EXPECT_LT(error_of(solution, Field::stress, uniform({nominal / (side * side), 0, 0, 0, 0, 0})),
              1e-5);
    ASSERT_GE(solution.curve.size(), 4U);
    for (const LoadStep& step : solution.curve) {
      EXPECT_NEAR(step.displacement, step.load_factor * std::abs(stretch - 1), 1e-12);
      EXPECT_NEAR(step.force, 2 * std::abs(uniaxial(1 + step.load_factor * (stretch - 1)).second),
                  5e-6);
    }
  }
}

TEST_P(LargeDeformation, ShearsExactlyInPlaneStrain) {
  Problem problem = rubber({{8, 7}, {0.5, 0.25}});
  problem.plane = Plane::strain;
  problem.fixes = {{.on = {"xmin", "xmax", "ymin", "ymax"}, .ux = "1.5 * y", .uy = 0}};
  const Solution solution = solve(problem, device(), {.steps = 2});
  EXPECT_LT(error_of(solution, Field::stress, uniform({2.25, 0, 1.5})), 1e-5);
  EXPECT_LT(error_of(solution, Field::strain, uniform({0, 1.125, 0.75})), 1e-5);
  EXPECT_NEAR(solution.strain_energy, 7 * 1.125, 1e-9);
}

TEST_P(LargeDeformation, CarriesADeadLoadInAnyUnits) {
  for (const double length : {1.0, 1e-6}) {
    Problem problem = rubber({{4, 3, 2}, {length}});
    problem.materials[0].E = 2.5e9;
    problem.fixes = {{.on = "xmin", .ux = 0}, {.on = "ymin", .uy = 0}, {.on = "zmin", .uz = 0}};
    problem.loads = {{.on = "xmax", .traction = {1e9 * uniaxial(2).second, 0, 0}}};
    EXPECT_NEAR(solve(problem, device(), {.steps = 2}).curve.back().displacement / length, 4, 4e-6);
  }
}

TEST(LargeDeformationSteps, ShrinkAndThenKeepTheLastOneWhenElementsMustInvert) {
  Problem problem = rubber({{4, 3, 3}});
  problem.fixes = {{.on = "all", .ux = "-1.25 * x", .uy = 0, .uz = 0}};
  try {
    solve(problem, Device::cpu(), {.steps = 4});
    FAIL() << "it converged";
  } catch (const LoadStepError& error) {
    EXPECT_THAT(error.what(), testing::HasSubstr("an element turns inside out"));
    const double reached = error.last_converged().curve.back().load_factor;
    EXPECT_THAT(reached, testing::AllOf(testing::Gt(0.799), testing::Lt(0.8)));
    EXPECT_LT(error_of(error.last_converged(), Field::displacement,
                       [&](double x, double, double) {
                         return std::vector{-1.25 * reached * x, 0.0, 0.0};
                       }),
              1e-12);
  }
}

TEST(LargeDeformationSteps, FollowTheElasticaInFewIterations) {
  Problem problem = rubber({{400, 8}, {0.25, 0.125}});
  problem.plane = Plane::strain;
  problem.materials[0].nu = 0;
  problem.fixes = {{.on = "xmin", .ux = 0, .uy = 0}};
  const double force = 5 * 2.5 / 12 / (100 * 100);  // P L^2 / EI = 5.
  problem.loads = {{.on = "xmax", .force = {0, force}}};
  const Solution solution = solve(problem);
  // The elastica's tip deflects by 0.7138 L, and draws in by 0.3876 L. These cells are 3% too
  // stiff.
  EXPECT_NEAR(solution.curve.back().displacement, 71.38, 0.8);
  EXPECT_NEAR(solution.reaction_moments[0][0] / force, -61.24, 0.8);
  EXPECT_LT(solution.iterations, 2000);
}

TEST(LargeDeformationSteps, DoNotChangeTheAnswer) {
  Problem problem = rubber({{40, 4, 4}});
  problem.materials.push_back({.where = "x > 10 && x < 20 && y > 1 && y < 3", .is_void = true});
  problem.fixes = {clamp("xmin")};
  problem.loads = {{.on = "xmax", .force = {0, 0, 0.08}}};
  const Solution few = solve(problem, Device::cpu(), {.steps = 1});
  const Solution many = solve(problem, Device::cpu(), {.tolerance = 1e-9, .steps = 20});
  EXPECT_GT(many.curve.back().displacement, 15);
  EXPECT_LT(distance(few.field(Field::displacement), many.field(Field::displacement)), 1e-6);
}

}  // namespace
}  // namespace fieldgrad
