#include <rapidcheck.h>

#include "tests/hidenn/samples.hpp"

namespace fieldgrad {
namespace {

const Device cpu = Device::cpu();

Tensor positions_of(const Mesh& mesh) {
  return rotate_axes(Tensor::from(cpu, mesh.nodes), -1).value();
}

// Its exact temperature is `bump`, with no flux to speak of through the other sides.
Problem with_bump(int dimension, std::string& bump) {
  const std::string square =
      std::array{"(x^2)", "(x^2 + y^2)", "(x^2 + y^2 + z^2)"}.at(dimension - 1);
  bump = "exp(-25 * " + square + ")";
  Problem problem = empty_problem(Physics::heat, dimension);
  problem.fixes = {{.on = "xmax", .temperature = 0}};
  problem.loads = {
      {.source = "2 * (" + std::to_string(50 * dimension) + " - 2500 * " + square + ") * " + bump}};
  return problem;
}

TEST(Adaptation, LowersTheTrueErrorWithEachElement) {
  for (const Element type : cell_types) {
    std::string bump;
    const Problem problem = with_bump(dimension_of(type), bump);
    const Adapted result = adapt(jittered_box(type, 6, 0), problem, cpu, {.exact = {bump}});
    ASSERT_TRUE(result.before.true_error && result.after.true_error);
    EXPECT_TRUE(result.converged);
    EXPECT_LT(*result.after.true_error, 0.6 * *result.before.true_error) << static_cast<int>(type);
    EXPECT_THAT(result.after.estimated_error / *result.after.true_error,
                testing::AllOf(testing::Gt(0.7), testing::Lt(2)))
        << static_cast<int>(type);
    EXPECT_GT(result.after.worst_quality, 0.01);
  }
}

TEST(Adaptation, KeepsTheBodyItsGroupsAndItsMaterialsInShape) {
  for (const Element type : {Element::triangle, Element::quadrilateral, Element::tetrahedron}) {
    const bool solid = type == Element::tetrahedron;
    const Mesh mesh =
        solid ? l_shape_mesh({4, 4, 2}, {2, 2, 1}, type) : l_shape_mesh({8, 8}, {2, 2}, type);
    Problem problem = empty_problem(Physics::heat, mesh.dimension());
    problem.materials.push_back({.where = "y > 1.5", .conductivity = 20});
    problem.fixes = {{.on = "notch", .temperature = 0}};
    problem.loads = {{.on = where("x == 0 && y <= 1"), .flux = 3}, {.source = 1}};
    const MeshSolution before = solve(mesh, problem, cpu);
    const Adapted result = adapt(mesh, problem, cpu);
    EXPECT_LT(result.after.potential_energy, result.before.potential_energy);
    EXPECT_NEAR(result.solution.applied_heat, before.applied_heat, 1e-12);
    EXPECT_NEAR(result.solution.statistics()[1].volume_fraction, 1.0 / 3, 1e-12);
    EXPECT_NEAR(solve(result.solution.mesh(), problem, cpu, {.gauss_points = 3}).potential_energy /
                    result.after.potential_energy,
                1, 1e-9);
  }
}

TEST(Adaptation, DoesNotExploitTheQuadratureOfTaperedElements) {
  Problem problem = empty_problem(Physics::elasticity, 2);
  problem.fixes = {{.on = "ymin", .ux = 0, .uy = 0}};
  problem.loads = {{.on = "xmax", .force = {0, -1}}};
  const auto plate = [](Index cells) {
    return l_shape_mesh({cells, cells}, {2, 2}, Element::quadrilateral);
  };
  const double nearly_exact = solve(plate(200), problem, cpu).potential_energy;
  const Adapted result = adapt(plate(16), problem, cpu);
  EXPECT_GT(result.after.potential_energy, nearly_exact);
  EXPECT_LT(result.after.potential_energy - nearly_exact,
            0.4 * (result.before.potential_energy - nearly_exact));
}

TEST(Adaptation, DoesNotExploitGradedMaterialsOrNarrowLoads) {
  for (const Element type : {Element::triangle, Element::quadrilateral}) {
    const Mesh mesh = jittered_box(type, 8, 0);
    Problem problem{.physics = Physics::heat,
                    .materials = {{.conductivity = "1 + 9 * y"}},
                    .fixes = {{.on = "xmin", .temperature = 0}, {.on = "xmax", .temperature = 1}}};
    EXPECT_NEAR(adapt(mesh, problem, cpu).solution.heat_flows[1], 5.5, 1e-9);
    problem.materials = {{.conductivity = 1}};
    problem.loads = {{.source = "1e4 / pi * exp(-1e4 * ((x - 0.43)^2 + (y - 0.54)^2))"}};
    EXPECT_NEAR(solve(mesh, problem, cpu).applied_heat, 1, 1e-4);
    EXPECT_NEAR(adapt(mesh, problem, cpu, {.iterations = 10}).solution.applied_heat, 1, 2e-3);
  }
}

TEST(Adaptation, KeepsWhatConditionsSelect) {
  const Problem problem{
      .physics = Physics::heat,
      .materials = {{.conductivity = 1}, {.where = "x + y / 3 > 0.71", .conductivity = 9}},
      .fixes = {{.on = "xmin", .temperature = 0}},
      .loads = {{.on = where("y == 1 && x > 0.47"), .flux = 1}}};
  const Adapted result = adapt(jittered_box(Element::triangle, 12), problem, cpu);
  EXPECT_LT(result.after.potential_energy, result.before.potential_energy);
  EXPECT_NEAR(solve(result.solution.mesh(), problem, cpu).potential_energy,
              result.after.potential_energy, 1e-10);
}

TEST(Adaptation, LeavesAnExactSolutionAlone) {
  Problem problem = empty_problem(Physics::heat, 2);
  problem.fixes = {{.on = "xmin", .temperature = 300}, {.on = "xmax", .temperature = 301}};
  const Mesh mesh = jittered_box(Element::triangle, 4);
  EXPECT_EQ(distance(adapt(mesh, problem, cpu).solution.mesh().nodes, mesh.nodes), 0);
}

// The loss would gladly push all nodes through one another.
TEST(Adaptation, NeverInvertsAnElementWhateverTheLoss) {
  setenv("RC_PARAMS", "seed=7 max_success=60", 0);
  const auto property = [](std::uint32_t seed) {
    const Element type = *rc::gen::elementOf(std::vector(cell_types.begin(), cell_types.end()));
    const Mesh mesh = jittered_box(type, 3, 0.15, seed);
    const Tensor pull = random_tensor(cpu, {mesh.dimension(), mesh.node_count()}, seed);
    double least = 1;
    const auto loss = [&](MeshNetwork& network, const Var& positions) {
      const std::vector<double> volumes = network.volumes(positions).value().to_vector();
      least = std::min(least, std::ranges::min(volumes));
      return 1e6 * dot(pull, positions);
    };
    const Adapted result =
        adapt(mesh, loaded(Physics::heat, mesh.dimension()), cpu, {.iterations = 25, .loss = loss});
    RC_ASSERT(least > 0);
    RC_ASSERT(result.history.back() < result.history.front());
    RC_ASSERT(result.after.worst_quality > 0);
    // A new network refuses any tangled element.
    const Mesh& moved = result.solution.mesh();
    RC_ASSERT(std::abs(sum(MeshNetwork(moved, loaded(Physics::heat, mesh.dimension()), cpu)
                               .volumes(positions_of(moved)))
                           .item() -
                       1) < 1e-12);
  };
  EXPECT_TRUE(rc::check(property));
}

}  // namespace
}  // namespace fieldgrad
