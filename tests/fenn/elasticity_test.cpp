#include "tests/fenn/samples.hpp"

namespace fieldgrad {
namespace {

using testing::ElementsAre;

FIELDGRAD_DEVICE_SUITE(Elastic);

constexpr double young = 200;
constexpr double nu = 0.25;  // So that lambda = mu = 80.

Problem block(std::vector<Index> cells, std::vector<double> spacing = {0.5, 0.25, 0.4}) {
  return {.grid = {std::move(cells), std::move(spacing)}, .materials = {{.E = young, .nu = nu}}};
}

std::vector<Fix> rollers() {
  return {{.on = "xmin", .ux = 0}, {.on = "ymin", .uy = 0}, {.on = "zmin", .uz = 0}};
}

TEST_P(Elastic, PassesThePatchTest) {
  Problem problem = block({7, 5, 6});
  problem.grid.origin = {-1, 2, 0.5};
  problem.fixes = {{.on = {"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"},
                    .ux = "1 + 2*x + 3*y",
                    .uy = "x - y + 4*z",
                    .uz = "2*x + 5*z"}};
  const Solution solution = solve(problem, device());
  EXPECT_LT(error_of(solution, Field::displacement,
                     [](double x, double y, double z) {
                       return std::vector{1 + 2 * x + 3 * y, x - y + 4 * z, 2 * x + 5 * z};
                     }),
            1e-6);
  EXPECT_LT(error_of(solution, Field::strain, uniform({2, -1, 5, 2, 1, 2})), 1e-6);
  EXPECT_LT(error_of(solution, Field::stress, uniform({800, 320, 1280, 320, 160, 320})), 1e-6);
  const double density = (1600 - 320 + 6400) / 2.0 + 640 + 160 + 640;
  EXPECT_LT(error_of(solution, Field::energy_density, uniform({density})), 1e-6);
  EXPECT_LT(
      error_of(solution, Field::von_mises, uniform({std::sqrt(3 * 480.0 * 480 + 3 * 230400)})),
      1e-6);
  EXPECT_NEAR(solution.strain_energy / (3.5 * 1.25 * 2.4), density, 1e-9 * density);

  // The principal values have the tensor's invariants.
  const NdArray p = solution.field(Field::principal_strain);
  EXPECT_THAT((std::vector{p[0] + p[1] + p[2], p[0] * p[0] + p[1] * p[1] + p[2] * p[2],
                           p[0] * p[1] * p[2]}),
              near({6, 48, -29}, 1e-3));
  EXPECT_TRUE(p[0] > p[1] && p[1] > p[2]);
}

TEST_P(Elastic, StretchesUniformlyOnOddAndThinGrids) {
  for (const std::vector<Index>& cells :
       {std::vector<Index>{1, 1, 1}, {33, 1, 1}, {1, 13, 9}, {11, 7, 1}, {9, 7, 5}}) {
    Problem problem = block(cells);
    problem.fixes = rollers();
    problem.loads = {{.on = "xmax", .traction = {8, 0, 0}}};
    const Solution solution = solve(problem, device());
    EXPECT_LT(error_of(solution, Field::displacement,
                       [](double x, double y, double z) {
                         return std::vector{0.04 * x, -0.01 * y, -0.01 * z};
                       }),
              1e-6);
    EXPECT_LT(error_of(solution, Field::principal_stress, uniform({8, 0, 0})), 1e-6);
    const double force = 0.8 * static_cast<double>(cells[1] * cells[2]);
    EXPECT_THAT(solution.reactions[0], near({-force, 0, 0}, 1e-9 * force));
    EXPECT_NEAR(solution.potential_energy / solution.strain_energy, -1, 1e-6);
  }
}

TEST_P(Elastic, TellsPlaneStressFromPlaneStrain) {
  Problem problem = block({13, 9}, {0.5, 0.25});
  problem.thickness = 3;
  problem.fixes = {{.on = "xmin", .ux = 0}, {.on = "ymin", .uy = 0}, {.on = "xmax", .ux = 0.065}};
  for (const Plane plane : {Plane::stress, Plane::strain}) {
    problem.plane = plane;
    const bool held = plane == Plane::strain;
    const double stress = 0.01 * young / (held ? 1 - nu * nu : 1);
    const Solution solution = solve(problem, device());
    EXPECT_LT(
        error_of(solution, Field::strain, uniform({0.01, -0.01 * nu / (held ? 1 - nu : 1), 0})),
        1e-6);
    EXPECT_LT(error_of(solution, Field::von_mises,
                       uniform({stress * (held ? std::sqrt(1 - nu + nu * nu) : 1)})),
              1e-6);
    EXPECT_THAT(solution.reactions[2], near({stress * 2.25 * 3, 0}, 1e-5));
    EXPECT_NEAR(solution.apparent_modulus.value_or(0), stress / 0.01, 1e-4);
  }
}

TEST_P(Elastic, GivesTheSameAnswerInAnyUnits) {
  const auto in_units = [&](double length, double force) {
    const double stress = force / (length * length);
    const Problem problem{.grid = {.spacing = {length, 1.3 * length, 0.8 * length}},
                          .image = random_labels({5, 6, 9}, 0.4, 1),
                          .materials = {{.label = {0}, .E = 3 * stress, .nu = 0.35},
                                        {.label = {1}, .E = 70 * stress, .nu = 0.2}},
                          .fixes = {clamp("xmin"), {.on = "xmax", .ux = 0.1 * length}},
                          .loads = {{.on = "zmax", .pressure = 0.01 * stress},
                                    {.body = {0, 0.002 * stress / length, 0}}}};
    return solve(problem, device());
  };
  const Solution plain = in_units(1, 1);
  for (const auto& [length, force] : {std::pair{1e-9, 1e7}, {1e6, 1e-30}}) {
    const Solution scaled = in_units(length, force);
    EXPECT_LT(distance(plain.field(Field::displacement), scaled.field(Field::displacement), length),
              1e-6);
    EXPECT_LT(distance(plain.reactions, scaled.reactions, force), 1e-6);
    EXPECT_NEAR(scaled.iterations, plain.iterations, 1);
  }
}

TEST_P(Elastic, RemovesTheMotionsBetweenFrictionlessPlatens) {
  Problem problem = block({8, 6, 5});
  problem.fixes = {{.on = "zmin", .uz = 0}, {.on = "zmax", .uz = -0.02}};
  const Solution solution = solve(problem, device());
  EXPECT_THAT(solution.removed_motions,
              ElementsAre("translation along x", "translation along y", "rotation about z"));
  EXPECT_LT(error_of(solution, Field::displacement,
                     [](double x, double y, double z) {
                       return std::vector{0.0025 * (x - 2), 0.0025 * (y - 0.75), -0.01 * z};
                     }),
            1e-6);
  EXPECT_NEAR(solution.apparent_modulus.value_or(0), young, 1e-6 * young);
}

TEST_P(Elastic, SolvesAFreeBodyUnderPressure) {
  Problem problem = block({6, 4, 5});
  problem.loads = {{.on = "all", .pressure = 4}};
  const Solution solution = solve(problem, device());
  EXPECT_EQ(solution.removed_motions.size(), 6U);
  EXPECT_LT(error_of(solution, Field::displacement,
                     [](double x, double y, double z) {
                       return std::vector{-0.01 * (x - 1.5), -0.01 * (y - 0.5), -0.01 * (z - 1)};
                     }),
            1e-6);
}

TEST_P(Elastic, BalancesTheMomentOfItsLoadAtAClamp) {
  Problem problem = block({12, 4, 5});
  problem.fixes = {clamp("xmin")};
  problem.loads = {{.on = where("x == 6 && y == 1"), .force = {0, 3, -2}}};
  EXPECT_THAT(solve(problem, device()).reaction_moments[0], near({1, -12, -18}, 2e-5));
}

TEST_P(Elastic, MovesWithoutStrainIfItsSupportDoes) {
  Problem problem = block({9, 6, 5});
  problem.fixes = {{.on = "xmin", .ux = 1, .uy = -2, .uz = 3}};
  EXPECT_LT(error_of(solve(problem, device()), Field::displacement, uniform({1, -2, 3})), 1e-9);
}

TEST_P(Elastic, PutsLayersInSeriesWhicheverWayTheyAreStated) {
  NdArray moduli({3, 4, 10}, Type::float32);
  NdArray grey({3, 4, 10}, Type::int16);
  for (Index n = 0; n < grey.size(); ++n)
    moduli.values<float>()[n] = grey.values<std::int16_t>()[n] = n % 10 < 4 ? 10 : 40;
  Problem problem = block({10, 4, 3}, {1});
  problem.fixes = {clamp("xmin")};
  problem.loads = {{.on = "xmax", .force = {24, 0, 0}}};
  const auto expect_series = [&](const std::vector<Material>& materials) {
    problem.materials = materials;
    const Solution solution = solve(problem, device(), {.tolerance = 1e-11});
    EXPECT_NEAR(solution.strain_energy, 12 * (4 * 0.2 + 6 * 0.05), 1e-9);
    return solution.statistics();
  };
  expect_series({{.E = moduli, .nu = 0}});
  expect_series({{.E = "x < 4 ? 10 : 40", .nu = "0 * x"}});
  expect_series({{.E = 40, .nu = 0}, {.where = "x < 4", .E = 10, .nu = 0}});
  problem.image = grey;
  expect_series({{.E = "grey", .nu = 0}});
  const std::vector<Statistics> labels =
      expect_series({{.label = {40}, .E = 40, .nu = 0}, {.label = {10, 11}, .E = 10, .nu = 0}});
  ASSERT_EQ(labels.size(), 2U);
  EXPECT_EQ(labels[0].label, 10);
  EXPECT_DOUBLE_EQ(labels[0].volume_fraction, 0.4);
  EXPECT_THAT(labels[0].mean_strain, near({0.2, 0, 0, 0, 0, 0}, 1e-6));
  EXPECT_THAT(labels[1].mean_stress, near({2, 0, 0, 0, 0, 0}, 1e-5));
  EXPECT_NEAR(labels[1].max_von_mises, 2, 1e-5);
  EXPECT_NEAR(labels[1].strain_energy, 3.6, 1e-5);
  problem.thresholds = {40};
  expect_series({{.label = {0}, .E = 10, .nu = 0}, {.label = {1}, .E = 40, .nu = 0}});
}

TEST_P(Elastic, FollowsAnOrthotropicMaterialsAxes) {
  Problem problem = block({5, 4, 3});
  const Orthotropic wood{.E1 = 10,
                         .E2 = 2,
                         .E3 = 1,
                         .nu12 = 0.4,
                         .nu13 = 0.3,
                         .nu23 = 0.2,
                         .G12 = 0.8,
                         .G13 = 0.7,
                         .G23 = 0.3};
  problem.loads = {{.on = "xmin", .pressure = -1}, {.on = "xmax", .pressure = -1}};
  const auto strain_error = [&](const Orientation& orientation,
                                const std::vector<double>& expected) {
    problem.materials = {{.orthotropic = wood, .orientation = orientation}};
    return error_of(solve(problem, device()), Field::strain, uniform(expected));
  };
  EXPECT_LT(strain_error({}, {0.1, -0.04, -0.03, 0, 0, 0}), 1e-6);
  EXPECT_LT(strain_error({.axes = {{0, 0, 1}, {1, 0, 0}}}, {0.5, -0.1, -0.04, 0, 0, 0}), 1e-6);
  EXPECT_LT(strain_error({.euler = {90, 90, 0}}, {1, -0.03, -0.1, 0, 0, 0}), 1e-6);
  // At 45 degrees, the textbook's off-axis compliances.
  const double normal = (0.1 + 0.5 - 0.08) / 4;
  EXPECT_LT(strain_error({.euler = {45, 0, 0}},
                         {normal + 1.25 / 4, normal - 1.25 / 4, -0.065, 0, 0, (0.1 - 0.5) / 4}),
            1e-6);
}

TEST_P(Elastic, FailsWithTheErrorReachedWhenIterationsRunOut) {
  Problem problem = block({12, 8, 8});
  problem.fixes = {clamp("xmin"), {.on = "xmax", .ux = 1}};
  EXPECT_THAT([&] { solve(problem, device(), {.iterations = 2}); },
              throws<ConvergenceError>("after 2 iterations the estimated error is"));
}

TEST_P(Elastic, RefusesAGridThatDoesNotFitWithTheBytesNeeded) {
  Problem problem = block({5000, 5000, 5000});
  EXPECT_THAT([&] { solve(problem, device()); },
              throws<ResourceError>("5000 x 5000 x 5000 cells needs 21,"));
}

}  // namespace
}  // namespace fieldgrad
