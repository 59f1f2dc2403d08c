#include "tests/fenn/samples.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(Voids);

// A plate of 8 x 6 x 2 cells, clamped underneath, and whatever `extra` adds above it.
Problem plate_with(const std::string& extra) {
  return {
      .grid = {{8, 6, 6}},
      .materials = {{.is_void = true}, {.where = "z < 2 || (" + extra + ")", .E = 10, .nu = 0.3}},
      .fixes = {clamp("zmin")},
      .loads = {{.body = {1, 0, -2}}}};
}

const std::string post = "(x == 2.5 && y == 2.5 && z < 4)";

TEST_P(Voids, LeavesOutIslandsAndTheirLoads) {
  const Solution with = solve(plate_with("z > 4 && x < 3"), device());
  const Solution without = solve(plate_with("0"), device());
  EXPECT_EQ(with.unsupported_cells, 36);
  EXPECT_THAT(with.notes, has_note("36 cells"));
  EXPECT_THAT(with.applied_force, near({96, 0, -192}, 1e-9));
  EXPECT_LT(distance(with.field(Field::displacement), without.field(Field::displacement)), 1e-6);
  EXPECT_TRUE(std::isnan(with.field(Field::von_mises)[5 * 48]));
}

TEST_P(Voids, HangsALoadedFragmentsWeightOnItsHinge) {
  for (const char* fragment :
       {"x == 3.5 && y == 3.5 && z == 4.5", "x == 3.5 && y == 2.5 && z == 4.5"}) {
    const Solution solution = solve(plate_with(post + " || (" + fragment + ")"), device());
    EXPECT_THAT(solution.notes, has_note("1 fragment"));
    EXPECT_THAT(solution.applied_force, near({99, 0, -198}, 1e-9));
    EXPECT_LT(solution.iterations, 60);
  }
}

TEST_P(Voids, LetsAnUnloadedFragmentHangWithoutEffect) {
  Problem plain = plate_with(post);
  Problem hung = plate_with(post + " || (x == 3.5 && y == 3.5 && z == 4.5)");
  plain.loads = hung.loads = {{.on = where("x == 2 && z == 4"), .force = {1, 0, 0}}};
  const Solution solution = solve(hung, device(), {.tolerance = 1e-10});
  EXPECT_NEAR(solution.strain_energy / solve(plain, device(), {.tolerance = 1e-10}).strain_energy,
              1, 1e-9);
  EXPECT_THAT(solution.notes, testing::IsEmpty());
}

TEST_P(Voids, KeepsTheLoadsOfAThreeHingedArch) {
  // Two pieces lean on each other at a corner, and each stands on a corner of a clamped one.
  const Problem problem{
      .plane = Plane::stress,
      .image = NdArray(
          {4, 5}, std::vector<int>{1, 0, 0, 0, 1, 0, 1, 0, 0, 1, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0}),
      .materials = {{.label = {0}, .is_void = true}, {.label = {1}, .E = 1, .nu = 0.3}},
      .fixes = {{.on = "ymin", .ux = 0, .uy = 0}},
      .loads = {{.body = {0, -1}}}};
  const Solution solution = solve(problem, device());
  EXPECT_THAT(solution.notes, testing::IsEmpty());
  EXPECT_NEAR(solution.potential_energy / solution.strain_energy, -1, 1e-6);
}

TEST_P(Voids, LocatesALoadedPartThatCanSwing) {
  const Problem problem = plate_with(post + " || (x > 3 && y > 3 && z > 4)");
  EXPECT_THAT([&] { solve(problem, device()); },
              throws("the piece of 30 cells at (3.5, 3.5, 4.5) is free to move"));
}

TEST_P(Voids, RefusesALoadOnAnIslandAlone) {
  Problem problem = plate_with("z > 4");
  problem.loads = {{.on = "zmax", .pressure = 1}};
  EXPECT_THAT([&] { solve(problem, device()); }, throws("free to move in every direction"));
}

TEST_P(Voids, PassesExactlyNoHeatAcrossAGap) {
  Problem problem = plate_with("z > 4");
  problem.physics = Physics::heat;
  problem.materials[1].conductivity = 1;
  problem.fixes = {{.on = "zmin", .temperature = 1}, {.on = "zmax", .temperature = 0}};
  problem.loads = {};
  const Solution solution = solve(problem, device());
  EXPECT_THAT(solution.heat_flows, testing::ElementsAre(0, 0));
  EXPECT_THAT(solution.notes, has_note("No connected path"));
  EXPECT_LT(error_of(solution, Field::temperature,
                     [](double, double, double z) { return std::vector{z < 3 ? 1.0 : 0.0}; }),
            1e-9);
}

TEST_P(Voids, PressesOnTheWallsOfAPore) {
  Problem problem{
      .grid = {{7, 7, 7}},
      .materials = {{.E = 10, .nu = 0.25},
                    {.where = "max(abs(x - 3), abs(y - 4), abs(z - 3)) < 2", .is_void = true}},
      .loads = {{.on = "all", .pressure = 3}}};
  EXPECT_LT(error_of(solve(problem, device()), Field::stress, uniform({-3, -3, -3, 0, 0, 0})),
            1e-6);
}

TEST(RandomVoids, BearTheirOwnWeight) {
  for (std::uint32_t seed = 0; seed < 6; ++seed) {
    const Problem problem{
        .image = random_labels({12, 13, 14}, 0.35 + 0.05 * seed, seed),
        .materials = {{.label = {0}, .is_void = true}, {.label = {1}, .E = 1, .nu = 0.3}},
        .fixes = {seed % 2 == 0 ? clamp("zmin") : Fix{.on = "zmin", .uz = 0}},
        .loads = {{.body = {0, 0, -1}}}};
    const Solution solution = solve(problem, Device::cpu());
    EXPECT_NEAR(solution.potential_energy / solution.strain_energy, -1, 1e-6) << seed;
    EXPECT_NEAR(solution.applied_force[2],
                static_cast<double>(solution.unsupported_cells - solution.statistics()[1].cells),
                1e-9)
        << seed;
  }
}

}  // namespace
}  // namespace fieldgrad
