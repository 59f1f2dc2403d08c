#include "fieldgrad/hidenn/separated.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "fieldgrad/fenn/solve.hpp"
#include "tests/scratch_folder.hpp"

namespace fieldgrad {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Problem poisson(int dimension, Index cells, const Value& source = 1) {
  Selection sides{"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"};
  sides.sides.resize(2 * dimension);
  return {.physics = Physics::heat,
          .grid = {std::vector(dimension, cells), {1.0 / cells}},
          .materials = {{.conductivity = 1}},
          .fixes = {{.on = sides, .temperature = 0}},
          .loads = {{.source = source}}};
}

Problem cooled_block(const Value& core = 20, const Value& film = 3) {
  return {
      .physics = Physics::heat,
      .grid = {{14, 11, 9}, {0.1, 0.12, 0.08}, {-0.2, 0, 1}},
      .materials = {{.conductivity = "1 + x * y / 2"},
                    {.where = "x > 0.3 && x < 0.8 && y < 0.5 && z > 1.3", .conductivity = core}},
      .fixes = {{.on = "xmin", .temperature = "300 + y * z"}},
      .loads = {{.on = where("z < 1.01 && x > 0.5 && y < 0.9"), .flux = "4 + x"},
                {.on = {"xmax", "zmax"}, .convection = Convection{film, "295 + y"}},
                {.source = "5 * exp(-4 * (x - y)^2)"}}};
}

Problem bracket() {
  return {.grid = {{16, 6, 5}, {0.25, 0.2, 0.2}},
          .materials = {{.E = 100, .nu = 0.3}, {.where = "z > 0.6", .E = 300, .nu = 0.2}},
          .fixes = {{.on = "xmin", .ux = "0.01 * z", .uy = 0, .uz = 0}},
          .loads = {{.on = "xmax", .force = {0.1, 0, -0.05}},
                    {.on = "ymax", .pressure = "0.01 * x"},
                    {.body = {0, 0, -0.01}}}};
}

Problem plate(Plane plane) {
  Problem problem{.plane = plane,
                  .thickness = 0.3,
                  .grid = {{40, 7}, {0.5, 0.2}},
                  .materials = {{.E = 50, .nu = 0.35}},
                  .fixes = {{.on = "xmin", .ux = 0, .uy = 0}, {.on = "xmax", .uy = -0.1}},
                  .loads = {{.on = "ymax", .traction = {0.002, "-0.0001 * x"}}}};
  problem.materials.push_back({.where = "x > 12 && y < 0.6",
                               .orthotropic = Orthotropic{90, 40, 40, 0.3, 0.3, 0.3, 20, 20, 15},
                               .orientation = {.euler = {30, 0, 0}}});
  return problem;
}

Solution full(const Problem& problem) {
  return solve(problem, Device::cpu(), {.tolerance = 1e-10});
}

double true_error(const SolveFigures& found, const SolveFigures& exact) {
  return std::sqrt((found.potential_energy - exact.potential_energy) / exact.strain_energy);
}

double difference(const NdArray& found, const NdArray& exact) {
  EXPECT_EQ(found.shape(), exact.shape());
  double error = 0;
  double size = 0;
  for (Index n = 0; n < exact.size(); ++n) {
    error += std::pow(found[n] - exact[n], 2);
    size += std::pow(exact[n], 2);
  }
  return std::sqrt(error / size);
}

TEST(Separated, ErrorsAgainstTheNumberOfModesMatchAnIndependentImplementation) {
  // For 2D PGD, 2D TD, 3D PGD and 3D TD. Negative entries are local minima, or were cut short;
  // another start may end up to 3 times higher, or lower.
  const std::map<int, std::array<double, 4>> table{{1, {3.293e-2, 3.293e-2, 5.894e-2, 5.894e-2}},
                                                   {2, {4.162e-3, 4.051e-3, 4.056e-2, 8.279e-3}},
                                                   {3, {1.163e-3, 7.766e-4, 1.137e-2, -1.7e-3}},
                                                   {4, {6.272e-4, 1.754e-4, -8.2e-3, -5.0e-4}},
                                                   {6, {8.427e-5, 8.996e-6, -3.7e-3, -2.2e-4}}};
  for (int column = 0; column < 4; ++column) {
    const Problem problem = poisson(2 + column / 2, 64);
    const Solution exact = full(problem);
    EXPECT_NEAR(2 * exact.strain_energy, column < 2 ? 0.0351314644 : 0.0201574135, 1e-10);
    for (const auto& [modes, row] : table) {
      const SeparatedSolution found = solve_separated(
          problem, {.modes = modes,
                    .method = column % 2 == 0 ? Decomposition::pgd : Decomposition::td,
                    .sweeps = 500,
                    .settled = 1e-10});
      const double error = true_error(found, exact);
      const double expected = row.at(column);
      SCOPED_TRACE(testing::Message() << "column " << column << ", modes " << modes);
      if (expected > 0) {
        EXPECT_NEAR(error, expected, 2e-3 * expected);
      } else {
        EXPECT_LT(error, -3 * expected);
      }
      // For a uniform conductor the estimate is a bound, and the square root of 4/3 is its slack.
      EXPECT_THAT(found.error / error, testing::AllOf(testing::Ge(0.99), testing::Le(1.17)));
    }
  }
}

TEST(Separated, MatchesTheFullGridWithinItsEstimate) {
  for (const Problem& problem :
       {cooled_block(), bracket(), plate(Plane::stress), plate(Plane::strain)}) {
    const Solution exact = full(problem);
    for (const int modes : {1, 3, 6}) {
      const SeparatedSolution rough = solve_separated(problem, {.modes = modes});
      EXPECT_GT(rough.error, true_error(rough, exact)) << modes;
      EXPECT_EQ(rough.model.converged(), rough.error <= 1e-3);
    }
    const SeparatedSolution found = solve_separated(problem, {.tolerance = 1e-3});
    EXPECT_LT(found.error, 1e-3);
    EXPECT_NEAR(found.potential_energy, exact.potential_energy, 1e-4 * exact.strain_energy);
    // The tolerance is in energy, which weighs soft cells less than these norms do.
    for (const Field field : separated_fields(problem.physics))
      EXPECT_LT(difference(found.model.sample(field, {}), exact.field(field)), 2e-3)
          << name_of(field);
    const auto near = [](const std::vector<double>& values) {
      return testing::Pointwise(testing::DoubleNear(1e-4), values);
    };
    EXPECT_THAT(found.applied_force, near(exact.applied_force));
    EXPECT_NEAR(found.applied_heat, exact.applied_heat, 1e-3);
    for (std::size_t f = 0; f < exact.reactions.size(); ++f)
      EXPECT_THAT(found.reactions[f], near(exact.reactions[f]));
    if (problem.physics != Physics::heat) continue;
    EXPECT_NEAR(found.heat_flows[0], exact.heat_flows[0], 1e-3 * std::abs(exact.heat_flows[0]));
    EXPECT_NEAR(found.convection_flows[1], exact.convection_flows[1],
                1e-3 * std::abs(exact.convection_flows[1]));
  }
}

TEST(Separated, TakesImagesArraysAndValuesOnSidesThatMeet) {
  std::vector<std::uint8_t> labels(12 * 9);
  std::vector<double> source(13 * 10);
  for (int n = 0; n < 12 * 9; ++n) labels[n] = n % 12 > 4 && n / 12 < 6 ? 1 : 0;
  for (int n = 0; n < 13 * 10; ++n) source[n] = std::sin(n * n);
  const Problem problem{.physics = Physics::heat,
                        .grid = {.spacing = {0.1}},
                        .image = NdArray({9, 12}, labels),
                        .materials = {{.label = {0}, .conductivity = 1},
                                      {.label = {1}, .conductivity_tensor = {{4, 1}, {1, 2}}}},
                        .fixes = {{.on = "ymin", .temperature = "sin(x)"},
                                  {.on = {"xmin", "xmax"}, .temperature = "sin(x + x * y) + y"}},
                        .loads = {{.source = NdArray({10, 13}, source)}}};
  const Solution exact = full(problem);
  const SeparatedModel model = solve_separated(problem, {.tolerance = 1e-5}).model;
  EXPECT_LT(difference(model.sample(Field::heat_flux, {}), exact.field(Field::heat_flux)), 1e-5);
  EXPECT_THAT(solve_separated(problem, {.tolerance = 1e-5}).heat_flows,
              testing::Pointwise(testing::DoubleNear(1e-4), exact.heat_flows));
}

TEST(Separated, FindsNarrowLoadsAndSmallInclusionsAmongBillionsOfCells) {
  // Its axes are not the grid's, so it is narrow along none of them.
  const Problem spot = poisson(
      3, 2000, "x * y + 1e6 * exp(-((x + y - 0.9)^2 + (x - y - 0.23)^2 + (z - 0.7)^2) / 0.002^2)");
  const double heat = 1e6 * std::pow(std::numbers::pi, 1.5) * std::pow(0.002, 3) / 2;
  EXPECT_NEAR(check_separated(spot, {}).applied_heat, 0.25 + heat, 1e-3 * heat);

  Problem speck = poisson(3, 2000);
  speck.materials.push_back(
      {.where = "(x + y - 0.9005)^2 + (x - y - 0.23)^2 + (z - 0.70025)^2 < 1e-8",
       .conductivity = 9});
  EXPECT_EQ(check_separated(speck, {}).material_terms, 2);
}

TEST(Separated, ConvolutionFactorsHaveTheirOrderAndKeepKinksAtInterfaces) {
  // The energy of u = sin(pi x) sin(pi y) is pi^2 / 4.
  const auto error = [](int order, Index cells) {
    const double exact = std::pow(std::numbers::pi, 2) / 4;
    const Problem problem = poisson(2, cells, "2 * pi^2 * sin(pi * x) * sin(pi * y)");
    return std::sqrt(
        solve_separated(problem, {.basis = {order}, .modes = 3}).potential_energy / exact + 1);
  };
  EXPECT_NEAR(std::log2(error(0, 16) / error(0, 32)), 1, 0.02);
  EXPECT_GT(std::log2(error(2, 16) / error(2, 32)), 2);
  EXPECT_GT(std::log2(error(3, 16) / error(3, 32)), 3);

  Problem layers = poisson(2, 10);
  layers.materials.push_back({.where = "x > 0.4", .conductivity = 3});
  layers.fixes = {{.on = "xmin", .temperature = 0}, {.on = "xmax", .temperature = 1}};
  layers.loads.clear();
  EXPECT_NEAR(solve_separated(layers, {.basis = {3}, .modes = 2}).heat_flows[1], 1 / 0.6, 1e-9);
}

TEST(Separated, MovingNodesLowersTheTrueErrorAndKeepsInterfaces) {
  for (const int order : {0, 2}) {
    Problem problem = poisson(2, 400, "exp(-((x - 0.3)^2 + (y - 0.6)^2) / 0.03^2)");
    problem.materials.push_back({.where = "x > 0.75", .conductivity = 5});
    const double exact =
        solve_separated(problem, {.basis = {3}, .tolerance = 1e-4}).potential_energy;
    problem.grid = {{32, 32}, {1.0 / 32}};
    const SeparatedSolution moved =
        solve_separated(problem, {.basis = {order}, .move_nodes = true});
    EXPECT_GT(moved.potential_energy, exact);
    EXPECT_LT(moved.potential_energy - exact, (*moved.unmoved_energy - exact) / 4);
    EXPECT_EQ(moved.model.nodes(0)[24], 0.75);
  }
}

TEST(Separated, OneSavedModelGivesEachParameterValueAndItsDerivatives) {
  Problem problem = cooled_block("k", "h");
  problem.fixes[0].temperature = "300 + t * y * z";
  const ScratchFolder folder;
  solve_separated(problem, {.modes = 40, .parameters = {{"k", 1, 20}, {"h", 2, 4}, {"t", -1, 1}}})
      .model.save(folder / "model.safetensors");
  const SeparatedModel model = SeparatedModel::load(folder / "model.safetensors");
  for (const std::vector<double>& values : Matrix{{1, 4, -1}, {7.3, 2.2, 0.4}}) {
    Problem one = cooled_block(values[0], values[1]);
    one.fixes[0].temperature = "300 + " + std::to_string(values[2]) + " * y * z";
    const NdArray flux = model.sample(Field::heat_flux, {}, values);
    EXPECT_LT(difference(flux, full(one).field(Field::heat_flux)), std::min(model.error(), 2e-2));
  }
  EXPECT_THAT([&] { model.sample(Field::temperature, {}, {0.9, 3, 0}); },
              ThrowsMessage<InputError>(HasSubstr("k = 0.9 is outside")));
}

TEST(Separated, TheErrorHoldsAtTheEndOfARangeThatHasLittleOfTheEnergy) {
  const auto problem = [](const Value& right) {
    Problem two = poisson(2, 24);
    two.materials = {{.conductivity = right}, {.where = "x < 0.1", .conductivity = 10}};
    return two;
  };
  const SeparatedModel model =
      solve_separated(problem("k"), {.modes = 3, .parameters = {{"k", 1e-3, 1e3}}}).model;
  const NdArray exact = full(problem(1e3)).field(Field::temperature_gradient);
  EXPECT_LT(difference(model.sample(Field::temperature_gradient, {}, {1e3}), exact), model.error());
}

TEST(Separated, DerivativesMatchDifferences) {
  Problem problem = plate(Plane::strain);
  problem.materials[0] = {.E = "e", .nu = "n"};
  const SeparatedModel model =
      solve_separated(problem,
                      {.basis = {2}, .modes = 3, .parameters = {{"e", 10, 90}, {"n", 0.1, 0.4}}})
          .model;
  const NdArray points({2, 2}, std::vector{3.1, 0.5, 17.2, 1.3});
  for (const Field field : separated_fields(Physics::elasticity)) {
    for (const std::vector<double>& values : {model.middle(), {71.0, 0.13}}) {
      for (int p = 0; p < 2; ++p) {
        const double step = 1e-5 * values[p];
        Matrix moved(2, values);
        moved[0][p] -= step;
        moved[1][p] += step;
        const NdArray below = model.at(field, points, moved[0]);
        const NdArray slopes = model.at(field, points, moved[1]);
        for (Index n = 0; n < slopes.size(); ++n)
          slopes.values<double>()[n] = (slopes[n] - below[n]) / (2 * step);
        EXPECT_LT(difference(model.derivative(field, points, values).component(p), slopes), 1e-6);
      }
    }
  }
}

TEST(Separated, UniformSolutionsConverge) {
  Problem problem = poisson(3, 50, 0);
  EXPECT_EQ(solve_separated(problem, {}).model.modes(), 0);
  problem.fixes.clear();
  problem.loads = {{.on = {"xmin", "ymax"}, .convection = Convection{7, 293.15}}};
  EXPECT_NEAR(solve_separated(problem, {}).model.slice(Field::temperature, 2, 0.3)[77], 293.15,
              1e-9);
}

TEST(Separated, RefusesWhatItCannotDoWithTheReason) {
  const auto refused = [](const std::function<void(Problem&)>& change, const char* reason,
                          const SeparatedOptions& options = {}) {
    Problem problem = poisson(3, 400);
    change(problem);
    EXPECT_THAT([&] { solve_separated(problem, options); },
                ThrowsMessage<InputError>(HasSubstr(reason)));
  };
  const auto with = [](const Material& material) {
    return [material](Problem& p) { p.materials.push_back(material); };
  };
  refused(with({.where = "x^2 + y^2 + z^2 < 0.5", .conductivity = 2}), "will not separate");
  refused(with({.where = "x < y", .conductivity = 2}), "will not separate");
  refused(with({.where = "x < 0.5", .is_void = true}), "no void");
  refused(with({.where = "x > 2", .conductivity = 2}), "holds at no cell");
  refused(with({.conductivity = "k"}), "must be positive", {.parameters = {{"k", 0, 1}}});
  refused(with({.where = "x < a", .conductivity = 2}), "cannot use the parameter a",
          {.parameters = {{"a", 0, 1}}});
  refused([](Problem& p) { p.loads[0].source = "abs(x - y) * z"; }, "source will not separate");
  refused([](Problem& p) { p.fixes[0].on = where("x < 0.1"); }, "only on whole sides");
  refused([](Problem& p) { p.fixes.push_back({.on = "ymax", .temperature = "x"}); }, "contradicts");
  refused([](Problem& p) { p.fixes.clear(); }, "no support stops");
  refused([](Problem&) {}, "cannot name a parameter", {.parameters = {{"sin", 0, 1}}});

  EXPECT_THROW(solve_separated(poisson(3, 20), {.modes = 2, .tolerance = 1e-4}), ConvergenceError);
  EXPECT_THAT(
      [] { solve_separated(poisson(2, 20, "a < 0.3 ? 1 : 2"), {.parameters = {{"a", 0, 1}}}); },
      ThrowsMessage<ConvergenceError>(HasSubstr("not smooth enough")));
}

}  // namespace
}  // namespace fieldgrad
