// Where a mesh could give a wrong answer without a word.
#include "tests/hidenn/samples.hpp"

namespace fieldgrad {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::array solid_types{Element::triangle, Element::quadrilateral, Element::tetrahedron,
                                 Element::hexahedron};
const Device one_thread = Device::cpu({.threads = 1});

// Of unit cells, and one cell thick in 3D.
Mesh slab(Index along, Index across, Element type) {
  std::vector<Index> cells{along, across, 1};
  cells.resize(dimension_of(type));
  return box_mesh(cells, {cells.begin(), cells.end()}, type);
}

// In plane strain, between two bonded faces.
Problem squeezed(Element type, double nu, double travel) {
  Problem problem = empty_problem(Physics::neo_hookean, dimension_of(type));
  problem.materials[0].nu = nu;
  problem.fixes = {{.on = "xmin", .ux = 0, .uy = 0}, {.on = "xmax", .ux = -travel, .uy = 0}};
  if (dimension_of(type) == 3) problem.fixes.push_back({.on = "all", .uz = 0});
  return problem;
}

template <class Solved = MeshSolution>
double load_reached(const std::string& reason, const auto&... problem) {
  try {
    solve(problem..., one_thread);
    return 1;
  } catch (const UnfinishedLoad<Solved>& error) {
    EXPECT_THAT(error.what(), HasSubstr(reason));
    return error.last_converged().curve.back().load_factor;
  }
}

TEST(MeshFolds, EndTheLoadWhereACornerInvertsAsOnAGrid) {
  Problem on_grid = squeezed(Element::quadrilateral, 0.45, 5.6);
  on_grid.grid = {{8, 8}};
  const double expected = load_reached<Solution>("inside out", on_grid);
  EXPECT_LT(expected, 0.9);
  for (const Element type : {Element::quadrilateral, Element::hexahedron})
    EXPECT_NEAR(load_reached("inside out", slab(8, 8, type), squeezed(type, 0.45, 5.6)), expected,
                1e-3);

  MeshNetwork network(slab(8, 8, Element::quadrilateral), squeezed(Element::quadrilateral, 0.45, 4),
                      one_thread);
  network.solve();
  EXPECT_THROW(network.solve({{"fix[1].ux", Tensor::scalar(one_thread, -5.6)}}), ConvergenceError);
}

TEST(MeshFolds, EndTheLoadWhereTwoPartsMeet) {
  // Two blocks, a cell apart. One moves 2.5 cells, and is never strained.
  for (const Element type : solid_types) {
    Problem problem = squeezed(type, 0.3, 2.5);
    problem.materials.push_back({.where = "x > 3 && x < 4", .is_void = true});
    EXPECT_NEAR(2.5 * load_reached("passes through itself", slab(7, 2, type), problem), 1, 0.02);
  }
}

TEST(MeshFolds, LetACrackOpenButNotClose) {
  const Mesh mesh{.nodes = NdArray({8, 2}, std::vector{0., 0., 1., 0., 1., 1., 0., 1.,  //
                                                       1., 0., 2., 0., 2., 1., 1., 1.}),
                  .blocks = {{Element::quadrilateral, {0, 1, 2, 3, 4, 5, 6, 7}}},
                  .cracks = true};
  EXPECT_EQ(load_reached("", mesh, squeezed(Element::quadrilateral, 0.3, -0.5)), 1);
  EXPECT_NEAR(
      load_reached("passes through itself", mesh, squeezed(Element::quadrilateral, 0.3, 0.5)), 0.02,
      1e-3);
}

TEST(MeshFolds, SpareABondedBlockThatIsCompressedByThreeTenths) {
  for (const Element type : solid_types) {
    for (const double nu : {0.3, 0.49})
      EXPECT_EQ(load_reached("", jittered_box(type, dimension_of(type) == 2 ? 10 : 3),
                             squeezed(type, nu, 0.3)),
                1);
  }
}

TEST(MeshFolds, SpareACornerThatWasNearlyStraight) {
  const Element type = Element::quadrilateral;
  const Problem problem = squeezed(type, 0.45, 0.4);
  const double force = solve(slab(4, 4, type), problem, one_thread).reactions[0][0];
  // Each of these nodes comes to lie all but on the diagonal of one of its cells.
  int turned = 0;
  for (const Index node : {6, 7, 11, 12}) {
    for (const Index side : {-1, 1}) {
      const Mesh mesh = slab(4, 4, type);
      for (double& x : mesh.nodes.values<double>().subspan(2 * node, 2))
        x += 0.499 * static_cast<double>(side);
      const MeshSolution solution = solve(mesh, problem, one_thread);
      EXPECT_NEAR(solution.reactions[0][0] / force, 1, 0.03);
      const NdArray u = solution.field(Field::displacement);
      const auto edge = [&](Index to, Index d) {
        return mesh.nodes[2 * to + d] + u[2 * to + d] - mesh.nodes[2 * node + d] - u[2 * node + d];
      };
      const Index along = node + side, across = node + 5 * side;
      turned += edge(along, 0) * edge(across, 1) < edge(along, 1) * edge(across, 0) ? 1 : 0;
    }
  }
  EXPECT_GT(turned, 0);
}

Problem wall(const Material& layer) {
  return {.physics = Physics::heat,
          .materials = {{.conductivity = 1}, layer},
          .fixes = {{.on = "xmin", .temperature = 0}, {.on = "xmax", .temperature = 8}}};
}

TEST(MeshVoids, PassNoHeatAndSayWhy) {
  const Mesh mesh = slab(12, 12, Element::triangle);
  const MeshSolution cut =
      solve(mesh, wall({.where = "x > 4 && x < 8", .is_void = true}), one_thread);
  EXPECT_THAT(cut.heat_flows, near({0, 0}, 1e-11));
  EXPECT_THAT(cut.notes, has_note("No connected path"));
  EXPECT_THAT(
      solve(mesh, wall({.where = "x > 4 && x < 8 && y > 1", .is_void = true}), one_thread).notes,
      Not(has_note("No connected path")));
}

TEST(MeshVoids, LeaveOutIslandsAndLocateWhatSwingsOnACorner) {
  const Mesh mesh = slab(12, 12, Element::quadrilateral);
  Problem problem = empty_problem(Physics::elasticity, 2);
  problem.materials.push_back({.where = "x > 4 && x < 8", .is_void = true});
  problem.fixes = {{.on = "xmin", .ux = 0, .uy = 0}};
  problem.loads = {{.body = {1, 0}}};
  const MeshSolution solution = solve(mesh, problem, one_thread);
  EXPECT_THAT(solution.notes, has_note("48 cells"));
  EXPECT_THAT(solution.reactions[0], near({-48, 0}, 1e-9));

  problem.materials[1].where = "(x - 6) * (y - 6) < 0";
  EXPECT_THAT([&] { solve(mesh, problem, one_thread); },
              throws<ConvergenceError>("at (6.5, 6.5) hangs on edges or corners"));
  problem.grid = {{12, 12}};
  problem.loads = {{.on = "xmax", .force = {0, 1}}};
  EXPECT_THAT([&] { solve(problem, one_thread); },
              throws("is free to move under 100% of all loads"));
}

TEST(MeshSolves, GiveRightFlowsAtAnyContrastOrFail) {
  const Mesh mesh = slab(12, 12, Element::quadrilateral);
  for (const LinearMethod method : {LinearMethod::direct, LinearMethod::iterative}) {
    for (const double contrast : {1e-14, 1e-6, 1e3, 1e6, 1e9, 1e13, 1e16}) {
      SCOPED_TRACE(contrast);
      const double flow = 96 / (8 + 4 / contrast);
      try {
        const MeshSolution solution =
            solve(mesh, wall({.where = "x > 8", .conductivity = contrast}), one_thread,
                  {.method = method});
        EXPECT_THAT(solution.heat_flows, near({-flow, flow}, 1e-3 * flow));
      } catch (const ConvergenceError&) {
        EXPECT_GT(std::abs(std::log10(contrast)), 8);
      }
    }
  }
}

TEST(MeshSolves, FailAtTheirLimitOfIterationsAndOnOverflow) {
  const Mesh mesh = slab(12, 12, Element::triangle);
  Problem problem = wall({.where = "x > 8", .conductivity = 3});
  EXPECT_THAT(
      [&] {
        solve(mesh, problem, one_thread, {.iterations = 2, .method = LinearMethod::iterative});
      },
      throws<ConvergenceError>("the limit on iterations"));
  problem.loads = {{.source = 1e200}};
  problem.grid = {{12, 12}};
  EXPECT_THAT([&] { solve(problem, one_thread); }, throws<ConvergenceError>("overflow"));
  problem.grid = {};
  EXPECT_THAT([&] { solve(mesh, problem, one_thread); }, throws<ConvergenceError>("overflow"));
}

TEST(MeshSolves, GiveTheSameAnswerInAnyUnits) {
  for (const Physics physics : {Physics::elasticity, Physics::neo_hookean}) {
    for (const LinearMethod method : {LinearMethod::direct, LinearMethod::iterative}) {
      const auto in_units = [&](double length, double force) {
        const Mesh mesh = jittered_box(Element::tetrahedron, 3);
        for (double& x : mesh.nodes.values<double>()) x *= length;
        const double stress = force / (length * length);
        const Problem problem{.physics = physics,
                              .materials = {{.E = 3 * stress, .nu = 0.35}},
                              .fixes = {clamp("xmin"), {.on = "xmax", .ux = 0.1 * length}},
                              .loads = {{.on = "zmax", .pressure = 0.01 * stress}}};
        return solve(mesh, problem, one_thread, {.steps = 1, .method = method});
      };
      const MeshSolution plain = in_units(1, 1);
      for (const auto& [length, force] : {std::pair{1e-9, 1e7}, {1e6, 1e-30}}) {
        const MeshSolution scaled = in_units(length, force);
        EXPECT_LT(
            distance(plain.field(Field::displacement), scaled.field(Field::displacement), length),
            1e-6);
        EXPECT_LT(distance(plain.reactions, scaled.reactions, force), 1e-6);
      }
    }
  }
}

}  // namespace
}  // namespace fieldgrad
