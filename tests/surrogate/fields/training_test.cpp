#include "fieldgrad/fenn/solve.hpp"
#include "fieldgrad/hidenn/solve.hpp"
#include "tests/surrogate/fields/families.hpp"

namespace fieldgrad {
namespace {

const Device cpu = Device::cpu();

double largest_gap(const NdArray& found, const NdArray& wanted) {
  double gap = 0, size = 0;
  for (Index n = 0; n < wanted.size(); ++n) {
    EXPECT_EQ(std::isnan(found[n]), std::isnan(wanted[n]));
    gap = std::fmax(gap, std::abs(found[n] - wanted[n]));
    size = std::fmax(size, std::abs(wanted[n]));
  }
  return gap / size;
}

MeshSolution solved_beam(double slenderness, double load, double modulus, double nu) {
  Problem problem = short_beam().problem;
  problem.materials = {{.E = modulus, .nu = nu}};
  problem.loads[0].force[1] = -load;
  return solve(box_mesh({6, 3}, {slenderness, 1}, Element::triangle), problem, cpu);
}

TEST(Surrogates, FollowAClosedFormAndHoldTheirSupportsExactly) {
  const SurrogateOptions options{.steps = 3000};
  const Surrogate model = train_surrogate(hanging_bar(), cpu, options).model;
  const NdArray row = one_row({2.2, 3.1, 0.7});
  const NdArray u = model.predict(row).at(Field::displacement);
  ASSERT_EQ(u.shape(), (Shape{1, 7, 1}));
  EXPECT_EQ(u[0], 0);
  EXPECT_EQ(u[6], std::sin(0.7 * 2.2));
  for (int n = 1; n < 6; ++n) EXPECT_NEAR(u[n], hanging_bar_at(n / 6.0, 2.2, 3.1, 0.7), 0.02);
  EXPECT_DOUBLE_EQ(model.nodes(row)[3], 1.1);
}

TEST(Surrogates, ReportTheErrorsThatFreshSamplesHave) {
  SurrogateOptions options = quick(100);
  options.test_samples = 3000;
  options.fields = {Field::displacement};
  const TrainedSurrogate result = train_surrogate(hanging_bar(), cpu, options);
  NdArray rows({8000, 3}, Type::float64);
  for (int n = 0; n < 8000; ++n) {
    const auto share = [&](int place) { return (n / place % 20 + 0.5) / 20; };
    std::ranges::copy(std::array{1 + 2 * share(1), 1 + 9 * share(20), -1 + 3 * share(400)},
                      &rows.values<double>()[3L * n]);
  }
  const NdArray u = result.model.predict(rows).at(Field::displacement);
  double mse = 0, mape = 0, smape = 0;
  for (Index n = 0; n < 8000; ++n) {
    std::array<double, 7> exact{};
    for (int k = 1; k < 7; ++k)
      exact.at(k) = hanging_bar_at(k / 6.0, rows[3 * n], rows[3 * n + 1], rows[3 * n + 2]);
    const auto [least, most] = std::ranges::minmax(exact);
    for (int k = 1; k < 7; ++k) {
      const double error = std::abs(u[7 * n + k] - exact.at(k));
      mse += error * error / 56000;
      mape += error / (most - least) / 56000;
      smape += error / (std::abs(u[7 * n + k]) + std::abs(exact.at(k))) / 56000;
    }
  }
  const SurrogateError& told = error_of(result.model, "displacement");
  EXPECT_NEAR(told.mse / mse, 1, 0.2);
  EXPECT_NEAR(told.mape / mape, 1, 0.1);
  EXPECT_NEAR(told.smape / smape, 1, 0.1);
  EXPECT_NEAR(told.smape_free, told.smape * 7 / 5, 1e-12);
  EXPECT_GE(largest_gap(result.model.predict(one_row(result.worst_row)).at(Field::displacement),
                        result.worst_solution),
            told.worst - 1e-6);
}

TEST(Surrogates, ScaleExactlyWithLoadOverModulus) {
  const TrainedSurrogate result = train_surrogate(short_beam(), cpu, quick(600));
  EXPECT_EQ(result.laws.at(Field::displacement), "load E^-1");
  EXPECT_EQ(result.laws.at(Field::von_mises), "|load|");
  for (const double load : {-0.8, 1e-9, 500.0}) {
    const auto fields = result.model.predict(one_row({2.4, load, 3e6, 0.3}), true);
    for (const auto& [field, values] : fields)
      EXPECT_LT(largest_gap(values, solved_beam(2.4, load, 3e6, 0.3).field(field)), 5e-3);
  }
  EXPECT_EQ(result.model.predict(one_row({2.4, 0, 3e6, 0.3})).at(Field::von_mises)[0], 0);
}

TEST(Surrogates, AreRightInTheLowDecadesOfAWideRangeAndKnowTheirErrorThere) {
  Family family = hanging_bar();
  family.parameters = {{"soft", 1, 1e5}, {"length", 0, 2}};
  family.problem.materials = {{.E = 1000}, {.where = "x < 0.5", .E = "soft"}};
  family.problem.fixes.pop_back();
  SurrogateOptions options = quick(1500);
  options.fields = {Field::displacement};
  const Surrogate model = train_surrogate(family, cpu, options).model;
  for (const double soft : {1.0, 10.0, 1e5}) {
    const double tip = model.predict(one_row({soft, 2})).at(Field::displacement)[6];
    EXPECT_NEAR(tip / (3 / soft + 1e-3), 1, std::min(0.05, 1.5 * model.errors()[0].worst));
  }
  EXPECT_THAT([&] { model.predict(one_row({5, 0})); }, throws("length = 0 is outside"));
}

TEST(Surrogates, DoNotLearnTheSolversNoiseInAFieldThatAPowerSettles) {
  const Family turned{{{"load", 1, 100}},
                      {.plane = Plane::stress,
                       .grid = {{8, 3}},
                       .materials = {{.E = 1000, .nu = 0.3}},
                       .fixes = {{.on = "xmin", .ux = "0.1 * y", .uy = 0}},
                       .loads = {{.on = "xmax", .force = {0, "load"}}}}};
  EXPECT_LT(error_of(train_surrogate(turned, cpu, quick(1500)).model, "displacement").worst, 0.01);
}

TEST(Surrogates, NeedNoNetworkWherePowersSayAll) {
  Family family = short_beam();
  family.parameters = {{"load", 1, 3}, {"E", 1e6, 1e7}};
  family.definitions = {{"slenderness", "4 * nu + 1"}, {"nu", "0.3"}};
  const TrainedSurrogate result = train_surrogate(family, cpu, quick(600));
  EXPECT_EQ(result.steps.back(), 0);
  EXPECT_LT(largest_gap(result.model.predict(one_row({2.5, 2e6})).at(Field::von_mises),
                        solved_beam(2.2, 2.5, 2e6, 0.3).field(Field::von_mises)),
            1e-9);
}

TEST(Surrogates, LearnWithoutDataFromTheEnergyOrTheResidual) {
  for (const LossWeights loss : {LossWeights{0, 0, 1, 0}, {0, 0, 0, 1}, {1, 0, 0.1, 0.1}}) {
    SurrogateOptions options = quick(400);
    options.loss = loss;
    const TrainedSurrogate result = train_surrogate(short_beam(), cpu, options);
    EXPECT_EQ(result.solves, 1 + 32 + 8 + 60 + (loss.has_data() ? 225 : 0));
    EXPECT_LT(result.history.back(), 1e-2 * result.history.front());
    for (const auto& [field, values] : result.model.predict(one_row({2.9, 2, 3e6, 0.1})))
      EXPECT_LT(largest_gap(values, solved_beam(2.9, 2, 3e6, 0.1).field(field)), 0.02);
  }
}

Family porous_wall() {
  return {.parameters = {{"k", 1, 20}, {"pitch", 1e-6, 2e-6}, {"hot", 300, 301}},
          .problem = {.physics = Physics::heat,
                      .grid = {{40, 30}},
                      .image = {{30, 40}, std::vector<int>(1200)},
                      .materials = {{.conductivity = 2},
                                    {.where = "x > 20 * pitch", .conductivity = "k"},
                                    {.where = "y > 27 * pitch", .is_void = true}},
                      .fixes = {{.on = "xmin", .temperature = 299},
                                {.on = "xmax", .temperature = "hot"}}},
          .numbers = {{"grid.spacing[0]", "pitch"}}};
}

TEST(Surrogates, GiveEveryValueOfALargeGridWithVoidAndAnOffset) {
  SurrogateOptions options = quick(500);
  options.fields = {Field::temperature, Field::heat_flux};
  const Surrogate model = train_surrogate(porous_wall(), cpu, options).model;
  const auto fields = model.predict(one_row({7, 1.5e-6, 300.5}));
  const double flux = 1.5 / (30e-6 / 2 + 30e-6 / 7);
  for (Index y = 0; y < 30; ++y) {
    const double between = fields.at(Field::temperature)[41 * y + 20];
    EXPECT_EQ(std::isnan(between), y > 27);
    if (y >= 27) continue;
    EXPECT_NEAR(between, 299 + flux * 30e-6 / 2, 3e-3);
    EXPECT_NEAR(fields.at(Field::heat_flux)[2 * (40 * y + y)], -flux, 3e-3 * flux);
    EXPECT_EQ(fields.at(Field::temperature)[41 * y + 40], 300.5);
  }
}

TEST(Surrogates, ConvolveAParameterOfEachCell) {
  const Family family{{{"g", -0.3, 0.3, FamilyParameter::Per::cell}},
                      {.physics = Physics::heat,
                       .grid = {{4, 3}},
                       .materials = {{.conductivity = "exp(g)"}},
                       .fixes = {{.on = "xmin", .temperature = 0}},
                       .loads = {{.source = 1}}}};
  SurrogateOptions options = quick(800);
  options.samples = 600;
  options.channels = 3;
  const Surrogate model = train_surrogate(family, cpu, options).model;
  EXPECT_EQ(model.columns().back(), "g_11");
  std::vector<double> g(12), conductivity(12);
  for (int n = 0; n < 12; ++n)
    conductivity[n] = std::exp(g[n] = n % 4 == 0 ? 0.25 : 0.02 * n - 0.2);
  Problem problem = family.problem;
  problem.materials[0].conductivity = NdArray({3, 4}, conductivity);
  EXPECT_LT(largest_gap(model.predict(one_row(g)).at(Field::temperature),
                        solve(problem, cpu).field(Field::temperature)),
            0.015);
  problem.materials[0].conductivity = std::exp(-0.3);
  EXPECT_LT(largest_gap(model.predict(one_row(std::vector(12, -0.3))).at(Field::temperature),
                        solve(problem, cpu).field(Field::temperature)),
            0.015);
}

TEST(Surrogates, DependOnTheSeedAndNotOnTheThreads) {
  SurrogateOptions options = quick(50);
  const auto value = [&](int threads) {
    return train_surrogate(short_beam(), Device::cpu({threads}), options).model.errors()[0].mse;
  };
  const double first = value(1);
  EXPECT_EQ(value(3), first);
  options.seed = 1;
  EXPECT_NE(value(1), first);
}

TEST(Surrogates, KeepTheBestModelWhenTheyDiverge) {
  SurrogateOptions options = quick(200);
  options.rate = 1e4;
  try {
    train_surrogate(short_beam(), cpu, options);
    FAIL();
  } catch (const DivergedSurrogate& error) {
    EXPECT_THAT(error.what(), testing::HasSubstr("lower [training] rate"));
    EXPECT_LT(error_of(error.last_converged().model, "displacement").worst, 0.1);
  }
}

TEST(Surrogates, NameTheCauseAndTheSampleOfAFault) {
  const auto refusal = [](Family family, const auto& change, LossWeights loss = {}) {
    change(family);
    SurrogateOptions options = quick(1);
    options.loss = loss;
    return [=] { train_surrogate(family, cpu, options); };
  };
  EXPECT_THAT(refusal(short_beam(), [](Family& f) { f.map[0] = "(slenderness - 2.1) * x"; }),
              throws("inside out (in the sample with slenderness = 2.01"));
  EXPECT_THAT(refusal(short_beam(), [](Family& f) { f.parameters[3].high = 0.6; }),
              throws(", nu = 0.5"));
  EXPECT_THAT(refusal(short_beam(), [](Family& f) { f.map = {}; }),
              throws("nothing uses the parameter slenderness"));
  EXPECT_THAT(refusal(short_beam(), [](Family& f) { f.problem.fixes[0].on = where("x < nu"); }),
              throws("change which nodes are held"));
  EXPECT_THAT(refusal(porous_wall(), [](Family& f) { f.problem.materials[2].where = "y > 2e-5"; }),
              throws("change which cells are void"));
  EXPECT_THAT(refusal(short_beam(),
                      [](Family& f) {
                        f.definitions = {{"a", "2 * b"}, {"b", "a"}};
                        f.map[1] = "a * y";
                      }),
              throws("needs a itself"));
  EXPECT_THAT(refusal(short_beam(),
                      [](Family& f) {
                        f.problem.fixes[0].uy = {};
                        f.problem.loads[0].force = {"load", 0};
                      },
                      {0, 0, 0, 1}),
              throws("needs supports that stop every motion"));
  SurrogateOptions options = quick(1);
  options.solver.iterations = 1;
  EXPECT_THAT([&] { train_surrogate(porous_wall(), cpu, options); },
              throws<ConvergenceError>("(in the sample with k = 10.5"));
}

}  // namespace
}  // namespace fieldgrad
