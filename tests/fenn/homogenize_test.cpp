#include "tests/fenn/samples.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(Homogenize);

Matrix isotropic(double lambda, double mu) {
  Matrix matrix(6, std::vector<double>(6));
  for (int n = 0; n < 9; ++n) matrix[n / 3][n % 3] = lambda;
  for (int n = 0; n < 6; ++n) matrix[n][n] += n < 3 ? 2 * mu : mu;
  return matrix;
}

// Layers across x: 3/7 with lambda = mu = 1, and 4/7 with lambda = 12, mu = 8.
Problem laminate(Physics physics) {
  return {
      .physics = physics,
      .grid = {{7, 3, 4}, {1, 0.7, 1.3}},
      .materials = {{.E = 20.8, .nu = 0.3, .conductivity = 10, .expansion = 1},
                    {.where = "x < 3", .E = 2.5, .nu = 0.25, .conductivity = 2, .expansion = 5}}};
}

double mean(double first, double second) { return (3 * first + 4 * second) / 7; }

TEST_P(Homogenize, GivesALaminatesClosedForms) {
  const Homogenized result = homogenize(laminate(Physics::thermoelasticity), device());
  const double across = 1 / mean(1.0 / 3, 1.0 / 28);
  const double coupling = mean(1.0 / 3, 12.0 / 28);
  const double lateral = mean(1 - 1.0 / 3, 12 - 144.0 / 28) + across * coupling * coupling;
  Matrix expected = isotropic(lateral, mean(1, 8));
  expected[0][0] = across;
  expected[0][1] = expected[1][0] = expected[0][2] = expected[2][0] = across * coupling;
  expected[4][4] = expected[5][5] = 1 / mean(1, 1.0 / 8);
  EXPECT_LT(distance(result.effective, expected), 1e-6);
  EXPECT_LT(distance(result.voigt, isotropic(mean(1, 12), mean(1, 8))), 1e-14);
  const double shear = expected[5][5];
  EXPECT_LT(distance(result.reuss, isotropic((1 / mean(1.0 / 5, 1.0 / 52) - 2 * shear) / 3, shear)),
            1e-14);

  // In the layers' plane, expansions are weighted by biaxial moduli.
  const double along = mean(5 * 2.5 / 0.75, 20.8 / 0.7) / mean(2.5 / 0.75, 20.8 / 0.7);
  const double through = mean(5 + (5 - along) * 0.5 / 0.75, 1 + (1 - along) * 0.6 / 0.7);
  EXPECT_LT(distance(result.expansion, {{through, 0, 0}, {0, along, 0}, {0, 0, along}}), 1e-6);
  const double series = 1 / mean(0.5, 0.1);
  EXPECT_LT(
      distance(result.conductivity, {{series, 0, 0}, {0, mean(2, 10), 0}, {0, 0, mean(2, 10)}}),
      1e-6);
  EXPECT_THAT(result.tortuosity, near({mean(2, 10) / series, 1, 1}, 1e-5));
}

TEST_P(Homogenize, ReturnsAFullImagesOwnMaterial) {
  const Problem problem{
      .image = random_labels({4, 5, 6}, 1, 0),
      .materials = {{.label = {0}, .is_void = true}, {.label = {1}, .E = 2.5, .nu = 0.25}}};
  for (const Boundary boundary : {Boundary::periodic, Boundary::prescribed}) {
    const Homogenized result = homogenize(problem, device(), {.boundary = boundary});
    EXPECT_LT(distance(result.effective, isotropic(1, 1)), 1e-12);
    EXPECT_NEAR(result.constants.at("E_y"), 2.5, 1e-10);
    EXPECT_NEAR(result.constants.at("nu_xz"), 0.25, 1e-10);
    EXPECT_NEAR(result.constants.at("G_yz"), 1, 1e-10);
    EXPECT_NEAR(result.constants.at("bulk"), 5.0 / 3, 1e-10);
    EXPECT_NEAR(directional_modulus(result.effective, 3)({0.6, 0.48, 0.64}), 2.5, 1e-10);
  }
}

TEST_P(Homogenize, RefusesAnEmptyImage) {
  const Problem problem{
      .image = random_labels({4, 5, 6}, 0, 0),
      .materials = {{.label = {0}, .is_void = true}, {.label = {1}, .E = 1, .nu = 0}}};
  EXPECT_THAT([&] { homogenize(problem, device()); }, throws("every cell is void"));
}

TEST_P(Homogenize, PermutesItsTensorWithTheAxes) {
  Problem problem{
      .grid = {.spacing = {1, 1.2, 0.9}},
      .image = random_labels({3, 5, 6}, 0.4, 2),
      .materials = {{.label = {0}, .E = 1, .nu = 0.35}, {.label = {1}, .E = 9, .nu = 0.1}}};
  const Matrix before = homogenize(problem, device()).effective;
  // The new x, y, z are the old y, z, x.
  NdArray turned({6, 3, 5}, Type::uint8);
  for (Index n = 0; n < 90; ++n)
    turned.values<std::uint8_t>()[n % 6 * 15 + n / 6] = problem.image.values<std::uint8_t>()[n];
  problem.image = turned;
  problem.grid.spacing = {1.2, 0.9, 1};
  constexpr std::array old{1, 2, 0, 4, 5, 3};
  Matrix expected = before;
  for (int n = 0; n < 36; ++n) expected[n / 6][n % 6] = before[old.at(n / 6)][old.at(n % 6)];
  EXPECT_LT(distance(homogenize(problem, device()).effective, expected), 1e-6);
}

TEST_P(Homogenize, GivesZeroAndAReasonWhereNoPathCrosses) {
  Problem problem = laminate(Physics::thermoelasticity);
  problem.materials[0] = {.is_void = true};
  problem.materials.push_back(
      {.where = "x == 4.5 && y < 1 && z < 1", .E = 1, .nu = 0, .conductivity = 1, .expansion = 0});
  const Homogenized result = homogenize(problem, device());
  EXPECT_LT(distance(result.conductivity, {{0, 0, 0}, {0, 6.0 / 7, 0}, {0, 0, 6.0 / 7}}), 1e-6);
  EXPECT_THAT(result.effective[0], testing::Each(0));
  EXPECT_THAT(result.effective[5], testing::Each(0));
  EXPECT_NEAR(result.constants.at("E_y"), 2.5 * 3 / 7, 1e-5);
  EXPECT_EQ(result.constants.at("E_x"), 0);
  EXPECT_NEAR(result.expansion[1][1], 5, 1e-5);
  EXPECT_EQ(result.unsupported_cells, 1);
  EXPECT_THAT(result.notes, has_note("Row and column xx are zero, because no connected path"));
}

TEST_P(Homogenize, ConductsOnlyWhereItsPathsLead) {
  const Problem stairs{.physics = Physics::heat,
                       .grid = {{8, 8}},
                       .materials = {{.is_void = true}, {.where = "x == y", .conductivity = 1}}};
  const Matrix diagonal = homogenize(stairs, device()).effective;
  EXPECT_NEAR(diagonal[0][1] / diagonal[0][0], 1, 1e-5);
  const Problem stub{
      .physics = Physics::heat,
      .grid = {{8, 8}},
      .materials = {{.is_void = true}, {.where = "y < 2 && x > 2 && x < 5", .conductivity = 1}}};
  const Homogenized one_sided = homogenize(stub, device(), {.boundary = Boundary::prescribed});
  EXPECT_EQ(one_sided.effective[1][1], 0);
  EXPECT_THAT(one_sided.notes, has_note("Row and column y are zero"));
}

TEST_P(Homogenize, LiesBetweenItsBoundsAndGivesLocalFields) {
  const Problem problem{
      .plane = Plane::strain,
      .grid = {{21, 17}},
      .materials = {{.E = "1 + x / 21", .nu = 0.3},
                    {.where = "(x - 2)^2 + (y - 8)^2 < 30", .E = 5000, .nu = 0.2}}};
  Matrix mean_stresses;
  const Homogenized periodic =
      homogenize(problem, device(),
                 {.solver = {.tolerance = 1e-10},
                  .local_fields = [&](const std::string&, const Fields& fields) {
                    std::vector<double>& sum = mean_stresses.emplace_back(3);
                    for (const Statistics& group : fields.statistics()) {
                      for (int n = 0; n < 3; ++n)
                        sum[n] += group.volume_fraction * group.mean_stress[n];
                    }
                  }});
  EXPECT_LT(distance(mean_stresses, periodic.effective), 1e-4);
  const Homogenized prescribed = homogenize(problem, device(), {.boundary = Boundary::prescribed});
  for (int n = 0; n < 3; ++n) {
    EXPECT_TRUE(
        std::ranges::is_sorted(std::vector{periodic.reuss[n][n], periodic.effective[n][n],
                                           prescribed.effective[n][n], periodic.voigt[n][n]}));
  }
  const Matrix one_case = homogenize(problem, device(), {.cases = {"yy"}}).effective;
  EXPECT_NEAR(one_case[1][1] / periodic.effective[1][1], 1, 1e-6);
  EXPECT_TRUE(std::isnan(one_case[0][0]));
}

TEST_P(Homogenize, TurnsEachGrainByItsOwnAngles) {
  const Problem problem{
      .physics = Physics::heat,
      .image = NdArray({1, 1, 2}, std::vector<int>{0, 1}),
      .materials = {{.conductivity_tensor = {{6, 0, 0}, {0, 2, 0}, {0, 0, 1}},
                     .orientation = {.euler_by_label = NdArray(
                                         {2, 3}, std::vector<double>{0, 0, 0, 90, 0, 0})}}}};
  EXPECT_LT(distance(homogenize(problem, device()).effective, {{3, 0, 0}, {0, 4, 0}, {0, 0, 1}}),
            1e-6);
}

}  // namespace
}  // namespace fieldgrad
