// Rates of convergence, and how the solver's work and memory grow. These are too large to emulate.
#include <numbers>

#include "tests/fenn/samples.hpp"

namespace fieldgrad {
namespace {

using std::numbers::pi;

const Selection all_sides{"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"};

Problem pulled_cube(Index size) {
  return {.grid = {{size, size, size}},
          .materials = {{.E = 1000, .nu = 0.3}},
          .fixes = {clamp("xmin"), {.on = "xmax", .ux = 0.1}}};
}

TEST(Convergence, IsOfSecondOrderForHeat) {
  const auto error = [](Index size) {
    const Problem problem{
        .physics = Physics::heat,
        .grid = {{2 * size, size, size}, {0.5 / size, 1.0 / size, 1.0 / size}},
        .materials = {{.conductivity = "1 + x"}},
        .fixes = {{.on = all_sides, .temperature = 0}},
        .loads = {
            {.source = "pi * sin(pi*y) * sin(pi*z) * (3 * pi * (1 + x) * sin(pi*x) - cos(pi*x))"}}};
    return error_of(solve(problem), Field::temperature, [](double x, double y, double z) {
      return std::vector{std::sin(pi * x) * std::sin(pi * y) * std::sin(pi * z)};
    });
  };
  EXPECT_NEAR(std::log2(error(10) / error(20)), 2, 0.05);
}

TEST(Convergence, IsOfSecondOrderForElasticity) {
  // u = grad(e^x cos(y) + sin(x + z)), with lambda = mu = 1, so that the body force is -3 grad div
  // u.
  const auto error = [](Index size) {
    const Problem problem{.grid = {{size, size, size}, {1.0 / size}},
                          .materials = {{.E = 2.5, .nu = 0.25}},
                          .fixes = {{.on = all_sides,
                                     .ux = "exp(x) * cos(y) + cos(x + z)",
                                     .uy = "-exp(x) * sin(y)",
                                     .uz = "cos(x + z)"}},
                          .loads = {{.body = {"6 * cos(x + z)", 0, "6 * cos(x + z)"}}}};
    return error_of(
        solve(problem, Device::automatic(), {.tolerance = 1e-9}), Field::strain,
        [](double x, double y, double z) {
          const double wave = -std::sin(x + z);
          return std::vector{
              std::exp(x) * std::cos(y) + wave, -std::exp(x) * std::cos(y), wave, 0.0, wave,
              -std::exp(x) * std::sin(y)};
        });
  };
  EXPECT_NEAR(std::log2(error(8) / error(16)), 2, 0.05);
}

TEST(Convergence, ReachesABeamInPureBending) {
  const auto error = [](Index size) {
    const Problem problem{.plane = Plane::stress,
                          .grid = {{10 * size, size}, {2.0 / size}, {0, -1}},
                          .materials = {{.E = 1, .nu = 0.3}},
                          .fixes = {{.on = "xmin", .ux = 0}},
                          .loads = {{.on = "xmax", .traction = {"y", 0}}}};
    return 1 - solve(problem).strain_energy / (20.0 / 3);
  };
  EXPECT_NEAR(std::log2(error(8) / error(16)), 2, 0.05);
}

TEST(Multigrid, TakesAboutAsManyIterationsAtAnySize) {
  const int small = solve(pulled_cube(32)).iterations;
  EXPECT_LE(small, 12);
  for (const Index size : {65, 128})
    EXPECT_LE(solve(pulled_cube(size)).iterations, small + 3) << size;
}

TEST(Multigrid, CopesWithSlenderBodiesAndFlatCells) {
  for (const Grid& grid :
       {Grid{{400, 4, 4}}, Grid{{80, 80, 2}}, Grid{{24, 24, 24}, {1, 1, 0.05}}}) {
    const Problem problem{.grid = grid,
                          .materials = {{.E = 1, .nu = 0.3}},
                          .fixes = {clamp("xmin")},
                          .loads = {{.on = "xmax", .force = {0, 1, 1}}}};
    EXPECT_LE(solve(problem, Device::cpu()).iterations, 30) << grid.cells[0];
  }
}

TEST(Multigrid, DoesNotSlowDownWithTheContrastOfParticles) {
  const auto iterations = [](double contrast) {
    const Problem problem{
        .grid = {{30, 30, 30}},
        .materials = {
            {.E = 1, .nu = 0.3},
            {.where = "cos(pi*x/5) + cos(pi*y/5) + cos(pi*z/5) > 1.5", .E = contrast, .nu = 0.2},
            {.where = "(x - 14)^2 + (y - 6)^2 + (z - 25)^2 < 6", .E = contrast, .nu = 0.2}}};
    return homogenize(problem, Device::automatic(), {.cases = {"xy"}}).iterations;
  };
  EXPECT_LE(iterations(1e7), 3 * iterations(1e3));
}

TEST(Multigrid, GivesWayToAFactorisationOnASmallHopelessImage) {
  const Problem problem{
      .plane = Plane::stress,
      .image = random_labels({40, 50}, 0.45, 4),
      .materials = {{.label = {0}, .E = 1, .nu = 0.3}, {.label = {1}, .E = 1e6, .nu = 0.3}},
      .fixes = {{.on = "xmin", .ux = 0, .uy = 0}, {.on = "xmax", .ux = 1}}};
  EXPECT_LT(solve(problem, Device::cpu()).iterations, 300);
}

TEST(ErrorEstimates, AreNotBelowTheTrueError) {
  for (const double other : {1e-6, 10.0, 1e4}) {
    Problem problem = pulled_cube(18);
    problem.image = smooth(random_labels({18, 18, 18}, 0.5, 3), {1.5});
    problem.thresholds = {0.53};
    problem.materials.push_back({.label = {1}, .E = 1000 * other, .nu = 0.2});
    const Solution exact = solve(problem, Device::automatic(), {.tolerance = 1e-10});
    for (const double tolerance : {1e-3, 1e-6}) {
      const Solution rough = solve(problem, Device::automatic(), {.tolerance = tolerance});
      EXPECT_LE(rough.error, tolerance);
      EXPECT_LE(distance(rough.field(Field::displacement), exact.field(Field::displacement)),
                rough.error)
          << other;
      EXPECT_LE(distance(rough.reactions, exact.reactions), tolerance) << other;
    }
  }
}

TEST(Results, DoNotDependOnTheNumberOfThreads) {
  Problem problem = pulled_cube(40);
  problem.materials.push_back({.where = "sin(x) + sin(y) + sin(z) > 1.5", .is_void = true});
  problem.loads = {{.body = {0, "z / 1000", 0}}};
  const auto run = [&](int threads) {
    return solve(problem, Device::cpu({.threads = threads})).field(Field::displacement);
  };
  EXPECT_EQ(distance(run(3), run(1)), 0);
}

TEST(Check, PredictsTheMemoryOfASolve) {
  Problem problem = pulled_cube(48);
  problem.materials.push_back({.where = "x < 9", .E = 3000, .nu = 0.2});
  problem.loads = {{.body = {0, 1, 0}}};
  const Device device = Device::cpu();
  const double predicted = check_solve(problem, device).bytes;
  solve(problem, device);
  EXPECT_NEAR(static_cast<double>(device.peak_bytes()) / predicted, 1, 0.03);
}

}  // namespace
}  // namespace fieldgrad
