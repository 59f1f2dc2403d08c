#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "tests/fenn/samples.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(Heat);

// Four long, with a section of 1.5, and a conductivity of 2.
Problem bar(int dimension) {
  return {.physics = Physics::heat,
          .thickness = dimension == 2 ? 1.2 : 1,
          .grid = dimension == 2 ? Grid{{40, 5}, {0.1, 0.25}} : Grid{{40, 5, 3}, {0.1, 0.25, 0.4}},
          .materials = {{.conductivity = 2}}};
}

Formula along_x(const std::function<double(double)>& profile) {
  return [profile](double x, double, double) { return std::vector{profile(x)}; };
}

TEST_P(Heat, HasAParabolicProfileUnderASource) {
  for (const int dimension : {2, 3}) {
    Problem problem = bar(dimension);
    problem.fixes = {{.on = "xmin", .temperature = 10}, {.on = "xmax", .temperature = 18}};
    problem.loads = {{.source = 4}};
    const Solution solution = solve(problem, device());
    EXPECT_LT(error_of(solution, Field::temperature,
                       along_x([](double x) { return 10 + 6 * x - x * x; })),
              1e-7);
    EXPECT_THAT(solution.heat_flows, near({-18, -6}, 1e-5));
    EXPECT_NEAR(solution.applied_heat, 24, 1e-12);
    EXPECT_LT(error_of(solution, Field::heat_flux,
                       [&](double x, double, double) {
                         std::vector<double> flux(dimension);
                         flux[0] = 4 * x - 12;
                         return flux;
                       }),
              1e-6);
  }
}

TEST_P(Heat, LosesAFluxByConvection) {
  for (const int dimension : {2, 3}) {
    Problem problem = bar(dimension);
    problem.loads = {{.on = "xmin", .flux = 6}, {.on = "xmax", .convection = Convection{3, 20}}};
    const Solution solution = solve(problem, device());
    EXPECT_LT(error_of(solution, Field::temperature, along_x([](double x) { return 34 - 3 * x; })),
              1e-7);
    EXPECT_THAT(solution.convection_flows, near({0, -9}, 1e-5));
    EXPECT_NEAR(solution.strain_energy, 54, 1e-4);
    EXPECT_NEAR(solution.potential_energy, 54 - 9 * 34 + 4.5 * (22 * 22 / 2.0 - 20 * 22), 1e-6);
    EXPECT_NEAR(solution.statistics()[0].mean_temperature, 28, 1e-5);
  }
}

TEST_P(Heat, HasTheRightFluxInAWeaklyCooledConductor) {
  Problem problem = bar(2);
  problem.grid.cells = {40, 30};
  problem.loads = {{.on = "xmin", .flux = 6}, {.on = "xmax", .convection = Convection{1e-7, 20}}};
  EXPECT_LT(error_of(solve(problem, device()), Field::heat_flux, uniform({6, 0})), 1e-6);
}

TEST_P(Heat, ResolvesSmallDifferencesOfLargeTemperatures) {
  Problem problem = bar(3);
  problem.fixes = {{.on = "xmin", .temperature = 1000},
                   {.on = "xmax", .temperature = 1000 + 1.0 / 1024}};
  const Solution solution = solve(problem, device());
  EXPECT_LT(error_of(solution, Field::temperature_gradient, uniform({1.0 / 4096, 0, 0})), 1e-6);
  EXPECT_NEAR(solution.apparent_conductivity.value_or(0), 2, 2e-6);
}

TEST_P(Heat, FlowsBetweenTwoPlatesWithTwiceTheDigitsOfItsField) {
  Problem problem = bar(2);
  problem.grid.cells = {40, 30};
  problem.materials.push_back({.where = "x > 1", .conductivity = 6});
  problem.fixes = {{.on = "xmin", .temperature = 3}, {.on = "xmax", .temperature = 1}};
  EXPECT_THAT(solve(problem, device(), {.tolerance = 1e-3}).heat_flows, near({18, -18}, 18e-6));
}

TEST_P(Heat, TakesBalancedFluxesWithoutAFix) {
  Problem problem = bar(3);
  problem.loads = {{.on = "xmin", .flux = 2}, {.on = "xmax", .flux = -2}};
  const Solution solution = solve(problem, device());
  EXPECT_LT(error_of(solution, Field::temperature, along_x([](double x) { return 2 - x; })), 1e-6);
  EXPECT_THAT(solution.removed_motions, testing::ElementsAre("a uniform change of temperature"));
  problem.loads.pop_back();
  EXPECT_THAT([&] { solve(problem, device()); }, throws("gains heat at a net rate of 3 "));
}

TEST_P(Heat, ConductsAlongATensorsAxes) {
  Problem problem = bar(2);
  problem.materials = {
      {.conductivity_tensor = {{5, 0}, {0, 1}}, .orientation = {.axes = {{1, 1}}}}};
  problem.fixes = {{.on = {"xmin", "xmax", "ymin", "ymax"}, .temperature = "x"}};
  EXPECT_LT(error_of(solve(problem, device()), Field::heat_flux, uniform({-3, -2})), 1e-6);
}

// The soft layer holds next to none of the energy, so a test on energy alone would stop early.
TEST_P(Heat, IsRightInsideANearInsulator) {
  Problem problem = bar(2);
  problem.grid.cells = {40, 30};
  problem.materials.push_back({.where = "y > 2", .conductivity = 1e-9});
  problem.fixes = {{.on = "xmin", .temperature = 0}, {.on = "xmax", .temperature = 4}};
  EXPECT_LT(
      error_of(solve(problem, device()), Field::temperature, along_x([](double x) { return x; })),
      1e-6);
}

// A lattice of bars, with more cooled faces than the grid has cells.
Problem cooled_lattice(Index width) {
  return {
      .physics = Physics::heat,
      .grid = {{width, width, width}},
      .materials = {{.conductivity = 1},
                    {.where = "(sin(pi * x) < 0) + (sin(pi * y) < 0) + (sin(pi * z) < 0) > 1",
                     .is_void = true}},
      .loads = {{.on = "all", .convection = {{.coefficient = 1, .ambient = 0}}}, {.source = 1}}};
}

TEST(HeatMemory, CountsTheMatricesOfConvectionBeforeItBuildsThem) {
  const Device device = Device::cpu({.threads = 1});
  const Problem small = cooled_lattice(24);
  solve(small, device);
  // The pool holds one of the matrix's two copies.
  EXPECT_THAT(check_solve(small, device).bytes / static_cast<double>(device.peak_bytes()),
              testing::AllOf(testing::Gt(1), testing::Lt(4)));

  Problem large = cooled_lattice(64);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit before{};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &before), 0);
  const rlimit tight{pages * getpagesize() + (80 << 20), before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &tight), 0);
  EXPECT_THAT([&] { solve(large, device); }, throws<ResourceError>("cells with convection on"));
  large.loads[0].on = "xmin";
  EXPECT_NO_THROW(check_solve(large, device));
  setrlimit(RLIMIT_AS, &before);
}

}  // namespace
}  // namespace fieldgrad
