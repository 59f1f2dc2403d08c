#include <complex>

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

// A square of 8 x 8 cells between two faces that are bonded, of which one moves.
Problem crushed_square(double nu, double share) {
  Problem problem = rubber({{8, 8}});
  problem.plane = Plane::strain;
  problem.materials[0].nu = nu;
  problem.fixes = {{.on = "xmin", .ux = 0, .uy = 0}, {.on = "xmax", .ux = -8 * share, .uy = 0}};
  return problem;
}

Solution last_converged(const Problem& problem, const std::string& reason) {
  try {
    Solution solution = solve(problem, Device::cpu({.threads = 1}));
    ADD_FAILURE() << "it converged";
    return solution;
  } catch (const LoadStepError& error) {
    EXPECT_THAT(error.what(), testing::HasSubstr(reason));
    return error.last_converged();
  }
}

std::complex<double> position(const NdArray& u, Index x, Index y) {
  const Index node = y * u.shape()[1] + x;
  return {static_cast<double>(x) + u[2 * node], static_cast<double>(y) + u[2 * node + 1]};
}

TEST(LargeDeformationSteps, EndWhereTheCornerOfACellInverts) {
  // The Gauss points keep their volume to the end.
  const Problem problem = crushed_square(0.45, 0.7);
  const NdArray u = last_converged(problem, "inside out").field(Field::displacement);
  double least = INFINITY;
  for (Index n = 0; n < 256; ++n) {
    const Index x = n % 8, y = n / 8 % 8, i = x + n / 64 % 2, j = y + n / 128;
    const auto along = position(u, x + 1, j) - position(u, x, j);
    least =
        std::min(least, (std::conj(along) * (position(u, i, y + 1) - position(u, i, y))).imag());
  }
  EXPECT_THAT(least, testing::AllOf(testing::Gt(0), testing::Lt(1e-3)));

  VoxelNetwork network(crushed_square(0.45, 0.5), Device::cpu({.threads = 1}));
  network.solve();
  EXPECT_THROW(network.solve({{"fix[1].ux", Tensor::scalar(network.free_values().device(), -5.6)}}),
               ConvergenceError);
}

TEST_P(LargeDeformation, EndsWhereTwoPartsMeet) {
  // Two blocks, a cell apart. One moves 2.5 cells, and is never strained.
  for (const int dimension : {2, 3}) {
    Problem problem =
        rubber({dimension == 2 ? std::vector<Index>{7, 2} : std::vector<Index>{7, 2, 1}});
    problem.materials.push_back({.where = "x > 3 && x < 4", .is_void = true});
    problem.fixes = {{.on = where("x < 3.5"), .ux = 2.5, .uy = 0},
                     {.on = "xmax", .ux = 0, .uy = 0}};
    if (dimension == 2) problem.plane = Plane::strain;
    if (dimension == 3) problem.fixes.push_back({.on = "all", .uz = 0});
    try {
      solve(problem, device());
      ADD_FAILURE() << "it converged";
    } catch (const LoadStepError& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("passes through itself"));
      EXPECT_NEAR(2.5 * error.last_converged().curve.back().load_factor, 1, 0.011);
    }
  }
}

TEST(LargeDeformationSteps, EndWhereASlitCloses) {
  Problem problem = crushed_square(0.3, 0.7);
  problem.grid.cells = {9, 16};
  problem.materials.push_back({.where = "x > 4 && x < 5 && abs(y - 8) < 6", .is_void = true});
  const NdArray u = last_converged(problem, "passes through itself").field(Field::displacement);
  double gap = INFINITY;
  for (Index y = 2; y <= 14; ++y)
    gap = std::min(gap, (position(u, 5, y) - position(u, 4, y)).real());
  EXPECT_NEAR(gap, 0, 0.02);
}

}  // namespace
}  // namespace fieldgrad
