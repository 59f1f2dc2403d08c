#include "fieldgrad/surrogate/iteration.hpp"

#include <fstream>

#include "fenn/models.hpp"
#include "surrogate/iteration/scales.hpp"
#include "tests/fenn/samples.hpp"
#include "tests/scratch_folder.hpp"
#include "tests/surrogate/iteration/samples.hpp"

namespace fieldgrad::residual {
namespace {

FIELDGRAD_DEVICE_SUITE(LearnedIterationOnDevice);

// Small grids gain nothing from threads.
Device serial() { return Device::cpu({.threads = 1}); }

double error_against_solve(const IteratedSolution& found, const Problem& problem) {
  const Field field = problem.physics == Physics::heat ? Field::temperature : Field::displacement;
  return distance(found.field(field), solve(problem, serial(), {.tolerance = 1e-10}).field(field));
}

LearnedIteration with_filters(const Var& filters) {
  const ScratchFolder folder;
  save_filters(folder / "model", {"learned-iteration", 1}, filters.value());
  return LearnedIteration::load(folder / "model", serial());
}

TEST_P(LearnedIterationOnDevice, TrainsAndFindsTheClosedFormOfACooledSlab) {
  LearnedIteration iteration(Physics::heat, 2, device());
  EXPECT_LT(iteration.train({held_box(Physics::heat, 2, 2, "xmin")}, {.steps = 1, .rollout = 2}),
            1);
  // The temperature is 300 + 6 x - x^2, and at x = 2 a flux of 4 enters.
  const Problem slab{
      .physics = Physics::heat,
      .grid = {{4, 3}, {0.5}},
      .materials = {{.conductivity = 2}},
      .fixes = {{.on = "xmin", .temperature = 300}},
      .loads = {{.source = 4}, {.on = "xmax", .convection = {{.coefficient = 2, .ambient = 310}}}}};
  const auto exact = [](double x, double, double) { return std::vector{300 + 6 * x - x * x}; };
  EXPECT_LT(error_of(iteration.solve(slab), Field::temperature, exact), 1e-8);
}

TEST(LearnedIteration, ScalesByTheTrueDiagonalAtEveryStride) {
  const Models models(held_box(Physics::heat, 3, 8, "xmin"), serial(), {});
  const Device device = serial();
  const Scales scales(SupportedBody(device, models.main()));
  ASSERT_EQ(scales.count(), 4);
  // At an inner node of unit cubes it is 8 / 3, and it grows with their side.
  for (int scale = 0; scale < 3; ++scale) {
    const std::vector<double> scaling = scales.scaling(scale).to_vector();
    EXPECT_NEAR(std::pow(scaling[scaling.size() / 2], -2), 8.0 / 3 * (1 << scale), 1e-5);
  }
  EXPECT_EQ(scales.scaling(0).to_vector().front(), 0);
}

TEST(LearnedIteration, HasTheGradientOfFiniteDifferences) {
  const Device device = serial();
  const Models models(unseen_problem(Physics::elasticity, 2, 7, 0), device, {});
  const Scales scales(SupportedBody(device, models.main()));
  const Var start = scales.random_error(1);
  const auto loss = [&](const Var& filters) {
    const Var error = start + scales.network(scales.tuned(filters), scales.remainder({}, start));
    return cast(scales.energy(error), Type::float64);
  };
  const Tensor filters = plain_filters(device, 2, 2, 2, 1);
  const Var along = Tensor::random(device, filters.shape(), 2);
  Tape tape;
  const Var x = tape.variable(filters);
  const double slope = dot(tape.gradient(loss(x), x), along).item();
  // The network is in float, which leaves a difference three digits.
  constexpr double h = 1e-3;
  EXPECT_NEAR((loss(filters + h * along) - loss(filters - h * along)).item() / (2 * h), slope,
              2e-3 * std::abs(slope));
}

TEST(LearnedIteration, CarriesOverToWiderGridsAndOtherMaterials) {
  for (const int dimension : {2, 3}) {
    for (const Physics physics : {Physics::heat, Physics::elasticity}) {
      const Index width = dimension == 2 ? 8 : 4;
      const LearnedIteration untrained(physics, dimension, serial());
      LearnedIteration trained = untrained;
      const std::vector<Problem> small = training_problems(physics, dimension, width);
      const double before = trained.train(small, {.steps = 0});
      EXPECT_LT(trained.train(small, {.steps = 8}), before);
      for (const double contrast : {0.0, 10.0}) {
        const Problem problem = unseen_problem(physics, dimension, 4 * width + 1, contrast);
        const IteratedSolution found = trained.solve(problem);
        EXPECT_LE(error_against_solve(found, problem), found.error);
        EXPECT_LE(found.error, 1e-6);
        if (physics == Physics::heat) continue;
        EXPECT_LT(found.iterations, untrained.solve(problem).iterations);
      }
    }
  }
}

TEST(LearnedIteration, TakesUnderHalfTheWorkOfJacobi) {
  LearnedIteration iteration(Physics::heat, 2, serial());
  iteration.train(training_problems(Physics::heat, 2, 8));
  // Over 99% of this solution is the softest mode. The spectrum of K over its diagonal ends at
  // 3 / 2, so no safe damping exceeds 4 / 3.
  const double softest = 0.75 * (1 - std::cos(std::numbers::pi / 64));
  const double sweeps = std::log(1e-6 / 0.99) / std::log(1 - softest * 4 / 3);
  EXPECT_LT(iteration.solve(held_box(Physics::heat, 2, 32, "ymin")).work, sweeps / 2);
}

TEST(LearnedIteration, DoesNotDependOnUnits) {
  const LearnedIteration iteration(Physics::elasticity, 2, serial());
  Problem problem = held_box(Physics::elasticity, 2, 9, "xmin");
  const IteratedSolution unit = iteration.solve(problem);
  problem.grid.spacing[0] *= 0x1p-30;
  problem.materials[0].E = 0x1p100;
  const IteratedSolution scaled = iteration.solve(problem);
  EXPECT_EQ(scaled.iterations, unit.iterations);
  EXPECT_LT(distance(scaled.field(Field::displacement), unit.field(Field::displacement), 0x1p160),
            1e-12);
}

TEST(LearnedIteration, SolvesBodiesThatAreFreeToMoveOrAtRest) {
  const LearnedIteration iteration(Physics::elasticity, 2, serial());
  Problem problem = held_box(Physics::elasticity, 2, 6, "xmin");
  problem.loads.clear();
  EXPECT_EQ(iteration.solve(problem).iterations, 0);
  problem.fixes[0].ux = 1;
  EXPECT_LT(error_of(iteration.solve(problem), Field::displacement, uniform({1, 0})), 1e-6);
  problem.fixes.clear();
  problem.loads = {{.on = {"xmin", "xmax"}, .pressure = 1}};
  EXPECT_LT(error_against_solve(iteration.solve(problem), problem), 1e-6);
}

TEST(LearnedIteration, DoesNotMistakeAStallForConvergence) {
  // All but the stiff square is soon in balance, while the square has hardly begun to warm.
  Problem problem = held_box(Physics::heat, 2, 16, "xmin");
  problem.materials[0].conductivity = "abs(x - 0.6) < 0.15 && abs(y - 0.4) < 0.15 ? 1e6 : 1";
  const LearnedIteration iteration(Physics::heat, 2, serial());
  EXPECT_THAT([&] { iteration.solve(problem, {.tolerance = 0.05, .iterations = 200}); },
              throws<ConvergenceError>("after 200 iterations the error is"));
}

TEST(LearnedIteration, SaysWhenItDiverges) {
  const Problem problem = held_box(Physics::heat, 2, 8, "xmin");
  for (const double factor : {-1.0, 0.0}) {
    LearnedIteration bad = with_filters(plain_filters(serial(), 2, 1, 2, factor));
    EXPECT_THAT([&] { bad.solve(problem); }, throws<ConvergenceError>("it diverges"));
    EXPECT_THAT([&] { bad.train({problem}); }, throws<ConvergenceError>("training diverged"));
    EXPECT_EQ(sum(bad.filters()).item(), 2 * factor);
  }
}

TEST(LearnedIteration, IsTheSameForASeedAndAfterLoading) {
  const auto trained = [](int threads, std::uint64_t seed) {
    LearnedIteration iteration(Physics::elasticity, 2, Device::cpu({.threads = threads}));
    iteration.train(training_problems(Physics::elasticity, 2, 20),
                    {.steps = 2, .rollout = 2, .seed = seed});
    return iteration;
  };
  const LearnedIteration first = trained(1, 5);
  const std::vector<double> weights = first.filters().to_vector();
  EXPECT_EQ(trained(2, 5).filters().to_vector(), weights);
  EXPECT_NE(trained(1, 6).filters().to_vector(), weights);
  // Mirroring x flips the sign of the coupling between the components, and swapping the axes
  // swaps them.
  EXPECT_NE(weights[9], 0);
  EXPECT_NEAR(weights[9], -weights[11], 1e-14);
  EXPECT_NEAR(weights[1], weights[27 + 3], 1e-14);

  const ScratchFolder folder;
  first.save(folder / "model");
  EXPECT_EQ(LearnedIteration::load(folder / "model").filters().to_vector(), weights);
  EXPECT_THROW(StepCorrector::load(folder / "model"), InputError);
  std::fstream(folder / "model").seekp(-3, std::ios::end).write("no", 2);
  EXPECT_THROW(LearnedIteration::load(folder / "model"), InputError);
}

TEST(LearnedIteration, RefusesWhatItIsNotFor) {
  EXPECT_THROW(LearnedIteration(Physics::neo_hookean, 2), UsageError);
  EXPECT_THROW(LearnedIteration(Physics::heat, 1), UsageError);
  LearnedIteration iteration(Physics::heat, 2, serial());
  EXPECT_THROW(iteration.train({}), UsageError);
  EXPECT_THAT([&] { iteration.solve(held_box(Physics::heat, 3, 2, "xmin")); },
              throws("heat in 2D"));
  EXPECT_THAT([&] { iteration.train({held_box(Physics::elasticity, 2, 2, "xmin")}); },
              throws("heat in 2D"));
  EXPECT_THAT([&] { iteration.train({held_box(Physics::heat, 2, 2, "all")}); },
              throws("nothing to learn"));
  for (const Tensor& filters :
       {plain_filters(serial(), 1, 1, 2, 1), plain_filters(serial(), 2, 3, 2, 1),
        plain_filters(serial(), 2, 1, 2, NAN), Tensor::scalar(serial(), 1)})
    EXPECT_THAT([&] { with_filters(filters); }, throws("missing or wrong"));
}

}  // namespace
}  // namespace fieldgrad::residual
