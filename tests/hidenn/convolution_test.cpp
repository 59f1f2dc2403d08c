#include <numbers>

#include "hidenn/axis.hpp"
#include "tests/autodiff/derivatives.hpp"
#include "tests/fenn/samples.hpp"

namespace fieldgrad {
namespace {

using std::numbers::pi;

const Device cpu = Device::cpu();
const SolverOptions precise{.tolerance = 1e-11};

double wave(double x) { return std::exp(x) * std::sin(2 * pi * x); }
std::string wave_in(const std::string& x) { return "exp(" + x + ") * sin(2 * pi * " + x + ")"; }
std::string load_in(const std::string& x) {
  return "exp(" + x + ") * ((4 * pi^2 - 1) * sin(2 * pi * " + x + ") - 4 * pi * cos(2 * pi * " + x +
         "))";
}

Problem poisson(Index cells) {
  return {.physics = Physics::heat,
          .grid = {{cells, cells}, {1.0 / static_cast<double>(cells)}},
          .materials = {{.conductivity = 1}},
          .fixes = {{.on = {"xmin", "xmax", "ymin", "ymax"}, .temperature = 0}},
          .loads = {{.source = load_in("x") + " * " + wave_in("y") + " + " + wave_in("x") + " * " +
                               load_in("y")}}};
}

TEST(Convolutions, HaveThePublishedErrorsIn2D) {
  for (const auto& [order, published] : {std::pair{1, 1.830e-4}, {2, 1.602e-5}, {3, 1.005e-6}}) {
    const Solution found = solve(poisson(64), Basis{order}, cpu, precise);
    const std::vector<double> nodal =
        Tensor::from(cpu, found.field(Field::temperature)).to_vector();
    const AxisBasis axis(64, {order});
    std::vector<SparseMap::Entry> entries;
    std::vector<double> exact, weights, values(axis.width()), slopes(axis.width());
    for (Index cell = 0; cell < 64; ++cell) {
      for (std::size_t q = 0; q < axis.rule().points.size(); ++q) {
        axis.evaluate(cell, axis.rule().points[q], values, slopes);
        for (int k = 0; k < axis.width(); ++k)
          entries.push_back({std::ssize(exact), axis.first(cell) + k, values[k]});
        exact.push_back(wave((static_cast<double>(cell) + axis.rule().points[q]) / 64));
        weights.push_back(std::sqrt(axis.rule().weights[q]));
      }
    }
    const auto outer = [](const std::vector<double>& line) {
      const Tensor own = Tensor::from(cpu, line);
      return Var(own) * own.reshaped({own.size(), 1});
    };
    const SparseMap to_points(cpu, std::ssize(exact), 65, entries);
    const Var field =
        to_points(rotate_axes(to_points(Tensor::from(cpu, nodal).reshaped({65, 65})), 1));
    EXPECT_NEAR(norm((field - outer(exact)) * outer(weights)) /
                    norm(outer(exact) * outer(weights)) / published,
                1, 2e-3)
        << order;
  }
}

TEST(Convolutions, KeepTheirOrderInAGradedMaterialAndAcrossAnInterface) {
  // T' = 1 / k, where k jumps tenfold.
  const auto error = [](Index cells) {
    const Problem problem{.physics = Physics::heat,
                          .grid = {{cells, 4}, {1.0 / static_cast<double>(cells), 0.1}},
                          .materials = {{.conductivity = "exp(-2 * x)"},
                                        {.where = "x > 0.5", .conductivity = "10 * exp(-2 * x)"}},
                          .fixes = {{.on = "xmin", .temperature = 0}},
                          .loads = {{.on = "xmax", .flux = 1}}};
    return error_of(solve(problem, Basis{3}, cpu, precise), Field::temperature,
                    [](double x, double, double) {
                      return std::vector{(std::exp(2 * std::min(x, 0.5)) - 1) / 2 +
                                         (std::exp(2 * std::max(x, 0.5)) - std::exp(1)) / 20};
                    });
  };
  EXPECT_LT(error(16), 1e-5);
  EXPECT_GT(error(16) / error(32), 14);
}

TEST(Convolutions, KeepABarrierWhoseFormulaJumpsWithinACell) {
  const Problem wall{.physics = Physics::heat,
                     .grid = {{20, 4}, {0.05}},
                     .materials = {{.conductivity = "x > 0.51 && x < 0.54 ? 0.01 : 100"}},
                     .fixes = {{.on = "xmin", .temperature = 1}, {.on = "xmax", .temperature = 0}}};
  const double energy = 0.1 / (0.05 / 0.01 + 0.95 / 100);
  EXPECT_NEAR(solve(wall, Basis{2}, cpu).strain_energy / energy, 1, 1e-6);
  EXPECT_NEAR(solve_separated(wall, {.basis = {2}, .modes = 2}).strain_energy / energy, 1, 1e-6);
}

TEST(Convolutions, HoldAPartOfASideBetweenItsNodes) {
  Problem problem = poisson(12);
  problem.fixes = {{.on = where("y == 0 && x > 0.3 && x < 0.7"), .temperature = 0}};
  const BasisNetwork network(problem, {3}, cpu);
  EXPECT_EQ(network.movable(0).to_vector(),
            (std::vector<double>{0, 1, 1, 1, 0, 1, 1, 1, 0, 1, 1, 1, 0}));
  const Solution found = solve(problem, Basis{3}, cpu);
  EXPECT_NEAR(found.heat_flows[0], -found.applied_heat, 1e-5 * std::abs(found.applied_heat));
  EXPECT_LT(found.potential_energy, solve(problem, cpu).potential_energy);
}

TEST(Convolutions, SolveLinesWithConvectionAndBodyForces) {
  const Problem rod{.physics = Physics::heat,
                    .thickness = 0.5,
                    .grid = {{6}, {0.5}},
                    .materials = {{.conductivity = 2}},
                    .fixes = {{.on = "xmin", .temperature = 300}},
                    .loads = {{.source = "12 * x"}, {.on = "xmax", .convection = {{2, 288}}}}};
  // T = 300 + 10.5 x - x^3.
  const Solution warm = solve(rod, Basis{3}, cpu, precise);
  EXPECT_THAT(Tensor::from(cpu, warm.field(Field::temperature)).to_vector(),
              near({300, 305.125, 309.5, 312.375, 313, 310.625, 304.5}, 1e-8));
  EXPECT_NEAR(warm.heat_flows[0], -10.5, 1e-8);
  EXPECT_NEAR(warm.convection_flows[1], -16.5, 1e-8);

  const Problem bar{.thickness = 2,
                    .grid = {{3}, {1}},
                    .materials = {{.E = 4}},
                    .fixes = {{.on = "xmin", .ux = 0}},
                    .loads = {{.body = {1}}}};
  const Solution hung = solve(bar, Basis{2}, cpu, precise);
  EXPECT_THAT(Tensor::from(cpu, hung.field(Field::stress)).to_vector(),
              near({2.5, 1.5, 0.5}, 1e-9));
  EXPECT_NEAR(hung.strain_energy, 2.25, 1e-9);
  EXPECT_THAT(hung.reactions, testing::ElementsAre(near({-6}, 1e-9)));
}

TEST(Convolutions, LearnPositionsThatLowerTheError) {
  // A boundary layer, T = exp(-12 x), whose energy is -3 to six digits.
  const Problem problem{.physics = Physics::heat,
                        .grid = {{8, 2}, {0.25, 0.5}},
                        .materials = {{.conductivity = 1}},
                        .fixes = {{.on = "xmax", .temperature = 0}},
                        .loads = {{.source = "-144 * exp(-12 * x)"}, {.on = "xmin", .flux = 12}}};
  BasisNetwork network(problem, {2}, cpu, precise);
  const auto energy = [&](const Var& x) {
    return BasisNetwork::potential_energy(
        network.solve({{"positions.x", select(network.movable(0), x, network.positions(0))}}));
  };
  Lbfgs optimiser(network.positions(0), {.longest_step = 0.05});
  optimiser.minimise(energy, 40);
  EXPECT_LT(std::abs(optimiser.loss() + 3), (energy(network.positions(0)).item() + 3) / 30);
  EXPECT_THAT([&] { network.solve({{"positions.x", -Var(network.positions(0))}}); },
              throws("folds the axis"));
}

TEST(Convolutions, DesignABeamAsLinearElementsDo) {
  const Problem beam{.plane = Plane::stress,
                     .grid = {{24, 12}, {1}},
                     .materials = {{.E = 1, .nu = 0.3}},
                     .fixes = {{.on = "xmin", .ux = 0, .uy = 0}},
                     .loads = {{.on = where("x > 23.5 && abs(y - 6) < 2.5"), .force = {0, -1}}}};
  const Optimized linear = optimize(beam, cpu), higher = optimize(beam, cpu, {.basis = {2}});
  EXPECT_NEAR(higher.compliance / linear.compliance, 1.03, 0.07);
  EXPECT_LE(higher.volume, 0.5 + 1e-6);
  const Var modulus = higher.floor + (1 - higher.floor) * pow(Tensor::from(cpu, higher.density), 3);
  const Response response = BasisNetwork(beam, {2}, cpu).solve({{"material[0].E", modulus}});
  EXPECT_NEAR(-2 * BasisNetwork::potential_energy(response).item() / higher.compliance, 1, 1e-5);
}

TEST(Convolutions, RefuseWhatTheyDoNotSuitAndSayWhereTheyLoseTheirOrder) {
  Problem problem = poisson(2);
  EXPECT_THAT([&] { solve(problem, Basis{3}, cpu); }, throws("needs at least 3 cells"));
  problem = poisson(12);
  problem.materials.push_back({.where = "(x - 0.5)^2 + (y - 0.5)^2 < 0.1", .conductivity = 5});
  EXPECT_THAT(solve(problem, Basis{3}, cpu).notes, has_note("cells have order 3"));
  problem.materials[1] = {.where = "x > 0.9", .is_void = true};
  EXPECT_THAT([&] { solve(problem, Basis{3}, cpu); }, throws("needs a full box"));
}

TEST(Convolutions, TellAGridOfOneRowFromALine) {
  Problem problem{.physics = Physics::heat,
                  .grid = {{6, 1}},
                  .materials = {{.conductivity = 1}},
                  .fixes = {{.on = "xmin", .temperature = 0}},
                  .loads = {{.source = 1}}};
  const auto refused = throws("needs at least 2 cells along each axis, but y has 1");
  EXPECT_THAT([&] { solve(problem, Basis{2}, cpu); }, refused);
  EXPECT_THAT([&] { check_solve(problem, Basis{2}, cpu); }, refused);
  EXPECT_THAT([&] { BasisNetwork(problem, {2}, cpu); }, refused);
  EXPECT_NO_THROW(solve(problem, Basis{1}, cpu));
  // T = 6 x - x^2 / 2.
  problem.grid.cells = {6};
  EXPECT_NO_THROW(check_solve(problem, Basis{2}, cpu));
  EXPECT_NEAR(solve(problem, Basis{2}, cpu, precise).strain_energy, 36, 1e-8);
  problem.grid.cells = {1};
  EXPECT_THAT([&] { solve(problem, Basis{2}, cpu); }, throws("but x has 1"));
}

}  // namespace
}  // namespace fieldgrad
