#include <numbers>

#include "tests/hidenn/samples.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(MeshSolve);

Selection sides(int dimension) {
  Selection all{"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"};
  all.sides.resize(2 * static_cast<std::size_t>(dimension));
  return all;
}

TEST_P(MeshSolve, PassesThePatchTestWithEachElement) {
  for (const Element type : cell_types) {
    const int dimension = dimension_of(type);
    const std::string others =
        std::array{"", " + 0.02 * y", " + 0.02 * y - 0.03 * z"}.at(dimension - 1);
    for (const Physics physics : {Physics::heat, Physics::elasticity, Physics::neo_hookean}) {
      if (physics == Physics::neo_hookean && dimension == 1) continue;
      Problem problem = empty_problem(physics, dimension);
      Fix& fix = problem.fixes.emplace_back(sides(dimension));
      (physics == Physics::heat ? fix.temperature : fix.ux) = "0.1 * x" + others;
      if (physics != Physics::heat && dimension > 1) fix.uy = "0.05 * x";
      if (physics != Physics::heat && dimension > 2) fix.uz = "-0.04 * y";
      for (const LinearMethod method : {LinearMethod::direct, LinearMethod::iterative}) {
        const MeshSolution solution = solve(jittered_box(type, 3), problem, device(),
                                            {.tolerance = 1e-11, .steps = 1, .method = method});
        EXPECT_LT(error_of(solution, unknown_of(physics),
                           [](double x, double y, double z) {
                             return std::vector{0.1 * x + 0.02 * y - 0.03 * z, 0.05 * x, -0.04 * y};
                           }),
                  1e-10)
            << static_cast<int>(type) << " " << static_cast<int>(physics);
      }
    }
  }
}

TEST_P(MeshSolve, GivesWhatAGridOfTheSameCellsGives) {
  for (const Element type : {Element::quadrilateral, Element::hexahedron}) {
    const int dimension = dimension_of(type);
    for (const Physics physics :
         {Physics::heat, Physics::elasticity, Physics::thermoelasticity, Physics::neo_hookean}) {
      SCOPED_TRACE(std::to_string(dimension) + "D, physics " +
                   std::to_string(static_cast<int>(physics)));
      Problem problem = loaded(physics, dimension);
      std::erase_if(problem.loads, [](const Load& load) { return !load.on; });
      problem.materials.push_back(
          {.where = "x > 0.5 && y < 0.5", .E = 700, .nu = 0.2, .conductivity = 9, .expansion = 0});
      if (dimension == 2) problem.thickness = 3;
      const SolverOptions options{.tolerance = 1e-10, .steps = 1};
      const MeshSolution mesh = solve(jittered_box(type, 4, 0), problem, device(), options);
      problem.grid = {std::vector<Index>(dimension, 4), {0.25}};
      const Solution grid = solve(problem, Device::cpu(), options);
      for (const Field field : fields_of(physics))
        EXPECT_LT(
            distance(mesh.field(field), grid.field(field).reshaped(mesh.field(field).shape())),
            1e-7)
            << name_of(field);
      EXPECT_NEAR(mesh.strain_energy / grid.strain_energy, 1, 1e-8);
      EXPECT_NEAR(mesh.potential_energy / grid.potential_energy, 1, 1e-8);
      EXPECT_THAT(mesh.heat_flows, near(grid.heat_flows, 1e-7));
      EXPECT_THAT(mesh.convection_flows, near(grid.convection_flows, 1e-7));
      EXPECT_NEAR(mesh.statistics()[1].strain_energy, grid.statistics()[1].strain_energy, 1e-8);
      if (physics == Physics::heat) continue;
      EXPECT_LT(distance(mesh.reactions, grid.reactions), 1e-7);
      EXPECT_LT(distance(mesh.reaction_moments, grid.reaction_moments), 1e-7);
    }
  }
}

TEST(Meshes, ConvergeAtTheRatesOfLinearElements) {
  for (const Element type : cell_types) {
    const int dimension = dimension_of(type);
    const std::string wave =
        std::array{"sin(pi*x)", "sin(pi*x) * sin(pi*y)", "sin(pi*x) * sin(pi*y) * sin(pi*z)"}.at(
            dimension - 1);
    Problem problem = empty_problem(Physics::heat, dimension);
    problem.fixes = {{.on = sides(dimension), .temperature = 0}};
    problem.loads = {{.source = std::to_string(2 * dimension) + " * pi^2 * " + wave}};
    // The energy's error is half the square of the error in the energy norm.
    const double energy = -dimension * std::numbers::pi * std::numbers::pi / std::pow(2, dimension);
    const auto error = [&](Index cells) {
      return std::sqrt(solve(jittered_box(type, cells, dimension == 1 ? 0.05 : 0.15), problem,
                             Device::cpu(), {.tolerance = 1e-10})
                           .potential_energy -
                       energy);
    };
    EXPECT_NEAR(std::log2(error(8) / error(16)), 1, 0.05) << static_cast<int>(type);
  }
}

TEST(Meshes, ThickCylinderConvergesToLamesSolutionAtSecondOrder) {
  const Problem problem{.plane = Plane::stress,
                        .materials = {{.E = 1000, .nu = 0.3}},
                        .fixes = {{.on = "xmin", .ux = 0}, {.on = "ymin", .uy = 0}},
                        .loads = {{.on = "inner", .pressure = 1}}};
  for (const Element type : {Element::triangle, Element::quadrilateral}) {
    const auto error = [&](Index cells) {
      return error_of(solve(ring_mesh({cells, 2 * cells}, {1, 2}, type), problem, Device::cpu()),
                      Field::displacement, [](double x, double y, double) {
                        const double stretch = (0.7 + 5.2 / (x * x + y * y)) / 3000;
                        return std::vector{stretch * x, stretch * y};
                      });
    };
    EXPECT_NEAR(std::log2(error(16) / error(32)), 2, 0.1);
  }
}

TEST(Meshes, ABarHasItsArea) {
  const Problem bar{.thickness = 4,
                    .materials = {{.E = 50}},
                    .fixes = {{.on = "xmin", .ux = 0}},
                    .loads = {{.on = "xmax", .force = {10}}}};
  const MeshSolution solution = solve(jittered_box(Element::segment, 5), bar, Device::cpu());
  EXPECT_LT(error_of(solution, Field::displacement,
                     [](double x, double, double) { return std::vector{x / 20}; }),
            1e-12);
  EXPECT_NEAR(solution.field(Field::stress)[2], 2.5, 1e-12);
  EXPECT_NEAR(solution.reactions[0][0], -10, 1e-12);
}

ElementBlock& cells_of(Mesh& mesh) {
  return *std::ranges::find(mesh.blocks, mesh.dimension(),
                            [](const ElementBlock& block) { return dimension_of(block.type); });
}

TEST(Meshes, SolveTheSameWithUnusedNodesAndReversedElements) {
  for (const Element type : cell_types) {
    const int dimension = dimension_of(type);
    const Problem problem = loaded(Physics::elasticity, dimension);
    Mesh mesh = jittered_box(type, 3);
    const MeshSolution plain = solve(mesh, problem, Device::cpu());
    const std::span corners = cells_of(mesh).corners;
    const int count = corners_of(type);
    for (auto first = corners.begin(); corners.end() - first >= 2 * count; first += 2 * count) {
      if (type == Element::hexahedron) {
        std::rotate(first, first + 4, first + 8);
      } else {
        std::iter_swap(first, first + (type == Element::quadrilateral ? 2 : 1));
      }
    }
    std::vector<double> nodes(dimension, 99);
    std::ranges::copy(mesh.nodes.values<double>(), std::back_inserter(nodes));
    mesh.nodes = NdArray({mesh.node_count() + 1, dimension}, nodes);
    for (ElementBlock& block : mesh.blocks) {
      for (std::int32_t& node : block.corners) ++node;
    }
    const MeshSolution odd = solve(mesh, problem, Device::cpu());
    EXPECT_LT(distance(odd.field(Field::stress), plain.field(Field::stress)), 1e-10);
    EXPECT_NEAR(odd.potential_energy / plain.potential_energy, 1, 1e-10);
    EXPECT_TRUE(std::isnan(odd.field(Field::displacement)[0]));
  }
}

TEST(Meshes, RefuseTangledAndFlatElementsAndUnknownGroups) {
  const auto solving = [](const Mesh& mesh, const Problem& problem) {
    return [=] { solve(mesh, problem, Device::cpu()); };
  };
  Problem problem = loaded(Physics::heat, 2);
  for (const Element type : {Element::triangle, Element::quadrilateral}) {
    const Mesh mesh = jittered_box(type, 2, 0);
    mesh.nodes.values<double>()[8] = 1.3;  // The middle node's x.
    EXPECT_THAT(solving(mesh, problem), throws("tangled"));
  }
  const Mesh flat = jittered_box(Element::triangle, 2, 0);
  flat.nodes.values<double>()[8] = 1;
  EXPECT_THAT(solving(flat, problem), throws("flat"));

  const Mesh mesh = jittered_box(Element::triangle, 2);
  problem.fixes[0].on = "wall";
  EXPECT_THAT(solving(mesh, problem), throws("\"xmin\", \"xmax\""));
  problem.fixes.clear();
  problem.loads.pop_back();
  EXPECT_THAT(solving(mesh, problem), throws("no steady state"));
  problem.materials[0].groups = {"steel"};
  EXPECT_THAT(solving(mesh, problem), throws("those are \"body\""));
}

TEST(Meshes, RefuseUnmergedNodesUnlessTheyAreACrack) {
  Mesh bar{.nodes = NdArray({4, 1}, std::vector{0., 1., 1., 2.}),
           .blocks = {{Element::segment, {0, 1}, {0}}, {Element::segment, {2, 3}}},
           .groups = {{"left", 1, 1}}};
  const Problem problem{.physics = Physics::heat,
                        .materials = {{.conductivity = 1}},
                        .fixes = {{.on = {"xmin", "xmax"}, .temperature = 0}},
                        .loads = {{.on = "left", .source = 3}}};
  EXPECT_THAT([&] { solve(bar, problem, Device::cpu()); }, throws("without sharing a face"));
  bar.cracks = true;
  EXPECT_NEAR(solve(bar, problem, Device::cpu()).applied_heat, 3, 1e-14);
}

TEST(Meshes, IdentifyConstantsAndFields) {
  for (const Element type : {Element::triangle, Element::hexahedron}) {
    const Mesh mesh = jittered_box(type, type == Element::triangle ? 10 : 4);
    Problem problem = loaded(Physics::elasticity, mesh.dimension());
    problem.materials.push_back({.where = "x > 0.5", .E = 400, .nu = 0.3});
    const Measured measured{
        .field =
            solve(mesh, problem, Device::cpu(), {.tolerance = 1e-11}).field(Field::displacement)};
    problem.materials[0] = {.E = 1, .nu = 0.1};
    problem.materials[1].E = 1;
    const MeshIdentified found =
        identify(mesh, problem, {{"material[0].E"}, {"material[0].nu"}, {"material[1].E"}},
                 {{.measured = measured}}, Device::cpu());
    EXPECT_NEAR(found.unknowns[0].value, 100, 1e-4);
    EXPECT_NEAR(found.unknowns[1].value, 0.3, 1e-6);
    EXPECT_NEAR(found.unknowns[2].value, 400, 4e-4);

    problem.materials = {{.E = 1, .nu = 0.3}};
    const NdArray map = identify(mesh, problem, {{"material[0].E", Unknown::Kind::field}},
                                 {{.measured = measured}}, Device::cpu())
                            .maps.at("E");
    for (const double modulus : map.values<double>())
      EXPECT_NEAR(modulus / (modulus < 200 ? 100 : 400), 1, 0.02);
  }
}

}  // namespace
}  // namespace fieldgrad
