#include <complex>

#include "tests/inverse/twins.hpp"

namespace fieldgrad {
namespace {

using testing::Pointwise;

const Material matrix{.E = 100, .nu = 0.35, .conductivity = 2, .expansion = 1e-4};
const Material fibre{.where = "(x - 6)^2 + (y - 3)^2 < 6",
                     .E = 900,
                     .nu = 0.2,
                     .conductivity = 30,
                     .expansion = 2e-5};

Problem with_guesses(Problem problem, double modulus) {
  for (Material& material : problem.materials)
    material = {
        .where = material.where, .E = modulus, .nu = 0.1, .conductivity = modulus, .expansion = 0};
  return problem;
}

const std::vector<Unknown> elastic{
    {"material[0].E"}, {"material[0].nu"}, {"material[1].E"}, {"material[1].nu"}};

TEST(Constants, AreFoundForEachPhysicsFromAnyStart) {
  for (const std::vector<Index>& cells : {std::vector<Index>{12, 7}, {10, 6, 3}}) {
    for (const Physics physics : {Physics::elasticity, Physics::neo_hookean, Physics::heat}) {
      const Problem truth = pulled(physics, cells, {matrix, fibre});
      const bool heat = physics == Physics::heat;
      for (const double start : {physics == Physics::neo_hookean ? 60 : 1e-3, 1e8}) {
        const Identified found = fit_to(
            with_guesses(truth, start),
            heat ? std::vector<Unknown>{{"material[0].conductivity"}, {"material[1].conductivity"}}
                 : elastic,
            {.field = exact_field(truth)});
        EXPECT_TRUE(found.converged);
        EXPECT_THAT(values_of(found),
                    Pointwise(is_within(1e-6),
                              heat ? std::vector{2., 30.} : std::vector{100., 0.35, 900., 0.2}))
            << static_cast<int>(physics) << " in " << cells.size() << "D from " << start;
      }
    }
  }
}

TEST(Constants, AreFoundFromOneSurfaceOrFromPartOfAFieldWithoutASolve) {
  const Problem truth = pulled(Physics::elasticity, {10, 6, 3}, {matrix, fibre});
  const NdArray u = exact_field(truth);
  const auto right = Pointwise(is_within(1e-6), std::vector{100., 0.35, 900., 0.2});
  const Var whole = Tensor::from(Device::cpu(), u);
  const NdArray side = slice(whole, 1, 6, 7).value().to_host().reshaped({4, 11, 3});
  EXPECT_THAT(values_of(fit_to(with_guesses(truth, 300), elastic, {.field = side, .side = "ymax"})),
              right);
  EXPECT_THAT(values_of(fit_to(with_guesses(truth, 300), elastic, {.field = u},
                               {.method = Method::equilibrium})),
              right);
  for (Index n = 0; n < u.size(); n += 4) u.values<double>()[n] = NAN;
  EXPECT_THAT(values_of(fit_to(with_guesses(truth, 300), elastic, {.field = u},
                               {.method = Method::equilibrium})),
              right);
}

TEST(Constants, IncludeLoadsAndExpansionOverSeveralExperiments) {
  Problem shared = pulled(Physics::thermoelasticity, {12, 7}, {matrix, fibre});
  shared.loads.clear();
  std::vector<Experiment> experiments{
      {.fixes = {{.on = "all", .temperature = 50}}},
      {.fixes = {{.on = "all", .temperature = 0}}, .loads = {{.on = "ymax", .pressure = 0.4}}}};
  for (Experiment& experiment : experiments) {
    Problem one = shared;
    one.fixes.push_back(experiment.fixes[0]);
    one.loads = experiment.loads;
    experiment.measured.field = exact_field(one);
  }
  shared.materials[1].expansion = 0;
  shared.materials[1].E = 100;
  experiments[1].loads[0].pressure = 0;
  const Identified found = identify(
      shared, {{"material[1].expansion"}, {"material[1].E"}, {"experiment[1].load[0].pressure"}},
      experiments, Device::cpu());
  EXPECT_THAT(values_of(found), Pointwise(is_within(1e-6), std::vector{2e-5, 900., 0.4}));
}

// A window of an orthotropic coupon with a hole, whose edges take the measured values.
class Window : public testing::Test {
 protected:
  Window() {
    const Problem coupon{.plane = Plane::stress,
                         .grid = {.cells = {16, 40}},
                         .materials = {ply({140, 9, {}, 0.3, {}, {}, 5}), hole},
                         .fixes = {{.on = "ymin", .ux = 0, .uy = 0}},
                         .loads = {{.on = "ymax", .force = {0, 2}}}};
    measured.field =
        slice(Tensor::from(Device::cpu(), exact_field(coupon)), 0, 8, 33).value().to_host();
  }

  static Material ply(const Orthotropic& constants) {
    return {.orthotropic = constants, .orientation = {.euler = {65, 0, 0}}};
  }

  const Material hole{.where = "(x - 8)^2 + (y - 20)^2 < 10", .is_void = true};
  Problem window{.plane = Plane::stress,
                 .grid = {.cells = {16, 24}, .origin = {0, 8}},
                 .materials = {ply({1, 1, {}, 0.9, {}, {}, 1}), hole},
                 .fixes = {{.on = {"ymin", "ymax"}, .ux = as_measured, .uy = as_measured}}};
  const std::vector<Unknown> unknowns{{"material[0].orthotropic.E1"},
                                      {"material[0].orthotropic.E2"},
                                      {"material[0].orthotropic.nu12"},
                                      {"material[0].orthotropic.G12"}};
  Measured measured;
};

TEST_F(Window, GivesRatiosAloneWithoutAForce) {
  const Identified found = fit_to(window, unknowns, measured);
  EXPECT_FALSE(found.scale_determined);
  EXPECT_THAT(found.notes, has_note("The scale is not determined"));
  EXPECT_TRUE(std::isnan(*found.materials[0].orthotropic->E1));
  EXPECT_NEAR(found.unknowns[2].value, 0.3, 1e-6);
  ASSERT_EQ(found.ratios.size(), 2U);
  EXPECT_NEAR(found.ratios[0].value, 9. / 140, 1e-7);
  EXPECT_NEAR(found.ratios[1].value, 5. / 140, 1e-7);
}

TEST_F(Window, GivesAllFourConstantsWithAForceOfTheRightSign) {
  measured.reactions = {{"ymin", 1, -2}};
  EXPECT_THAT(values_of(fit_to(window, unknowns, measured)),
              Pointwise(is_within(1e-6), std::vector{140., 9., 0.3, 5.}));
  measured.reactions[0].value = 2;
  EXPECT_THAT([&] { fit_to(window, unknowns, measured); }, throws("wrong sign"));
}

// Noise on the supports moves the whole field, which J^T J alone does not see.
TEST_F(Window, HasStandardErrorsThatMatchTheScatterOfRepeatedTests) {
  constexpr int repeats = 60;
  window.materials[0] = ply({140, 9, {}, 0.3, {}, {}, 5});
  const NdArray exact = measured.field;
  double squares = 0, noise = 0;
  for (int n = 0; n < repeats; ++n) {
    measured.field = with_noise(exact, 1e-3, n);
    const Identified found = fit_to(window, {unknowns[1], unknowns[3]}, measured);
    squares += std::pow((found.unknowns[1].value - 5) / found.unknowns[1].standard_error, 2);
    noise += found.noise / repeats;
  }
  // Three standard deviations of a mean of 60 squares.
  EXPECT_NEAR(squares / repeats, 1, 3 * std::sqrt(2.0 / repeats));
  EXPECT_NEAR(noise, 1e-3, 1e-4);
}

TEST(Constants, ThatTheDataCannotSeeAreNamedAndNotReturned) {
  // The strip beyond the load bears nothing, and the noise hides the small grain.
  Problem truth = pulled(Physics::heat, {12, 4},
                         {{.conductivity = 2},
                          {.where = "x > 9", .conductivity = 5},
                          {.where = "x < 1 && y < 1", .conductivity = 2}});
  truth.loads = {{.source = "x < 8 ? 1 : 0"}};
  const std::vector<Unknown> all{
      {"material[0].conductivity"}, {"material[1].conductivity"}, {"material[2].conductivity"}};
  Identified found = fit_to(truth, all, {.field = exact_field(truth)});
  EXPECT_THAT(found.notes, has_note("cannot determine material[1].conductivity, so"));
  EXPECT_TRUE(std::isnan(*found.materials[1].conductivity.number()));
  EXPECT_TRUE(found.scale_determined);
  found = fit_to(truth, all, {.field = exact_field(truth), .noise = 4});
  EXPECT_THAT(found.notes, has_note("material[1].conductivity, material[2].conductivity"));
  EXPECT_NEAR(found.unknowns[0].value, 2, 1e-6);
}

TEST(Constants, SayWhenTheyRestOnABoundOrTheBudgetIsSpent) {
  const Problem truth = pulled(Physics::elasticity, {6, 4}, {matrix});
  const Identified bounded =
      fit_to(with_guesses(truth, 300), {{"material[0].E", Unknown::Kind::constant, {{150, 400}}}},
             {.field = exact_field(truth)});
  EXPECT_NEAR(bounded.unknowns[0].value, 150, 1e-9);
  EXPECT_THAT(bounded.notes, has_note("rests on its bound of 150"));
  const Identified cut = fit_to(with_guesses(truth, 1e6), {{"material[0].E"}},
                                {.field = exact_field(truth)}, {.fit = {.iterations = 2}});
  EXPECT_FALSE(cut.converged);
  EXPECT_EQ(cut.iterations, 2);
}

TEST(Constants, AreNotBiasedByATrueRotationOfTheSpecimen) {
  Problem truth = pulled(Physics::elasticity, {12, 7}, {matrix, fibre});
  truth.fixes.clear();
  truth.loads = {{.on = {"xmin", "xmax"}, .pressure = -0.01}};
  const NdArray u = exact_field(truth);
  const std::span values = u.values<double>();
  for (Index node = 0; node < u.size() / 2; ++node) {
    const Index x = node % 13, y = node / 13;
    const std::complex before(static_cast<double>(x), static_cast<double>(y));
    const std::complex moved =
        (before + std::complex(values[2 * node], values[2 * node + 1])) * std::polar(1.0, 0.02) -
        before;
    values[2 * node] = moved.real();
    values[2 * node + 1] = moved.imag();
  }
  const Identified found = fit_to(with_guesses(truth, 300), elastic, {.field = u});
  EXPECT_THAT(values_of(found), Pointwise(is_within(1e-3), std::vector{100., 0.35, 900., 0.2}));
  EXPECT_THAT(found.notes, has_note("rotation of 1.15 degrees"));
}

TEST(Constants, LeaveAPoorStartForABetterOptimum) {
  const Problem truth = pulled(Physics::elasticity, {12, 7}, {matrix, fibre});
  for (const double start : {1e-7, 1e10}) {
    Problem guess = with_guesses(truth, 100);
    guess.materials[1].E = start;
    EXPECT_THAT(values_of(fit_to(guess, elastic, {.field = exact_field(truth)})),
                Pointwise(is_within(1e-6), std::vector{100., 0.35, 900., 0.2}));
  }
  Problem ply = pulled(Physics::elasticity, {12, 7},
                       {{.orthotropic = Orthotropic{.E1 = 1400, .E2 = 100, .nu12 = 0.3, .G12 = 50},
                         .orientation = {.euler = {30, 0, 0}}}});
  ply.plane = Plane::stress;
  const Measured measured{.field = exact_field(ply)};
  for (const double angle : {-50, -10, 100}) {
    ply.materials[0].orientation.euler[0] = angle;
    EXPECT_NEAR(
        std::remainder(fit_to(ply, {{"material[0].orientation"}}, measured).unknowns[0].value, 180),
        30, 1e-5);
  }
}

TEST(Constants, OfRubberAreFoundFromAStartTooSoftToBearTheLoad) {
  Problem problem = pulled(Physics::neo_hookean, {8, 4}, {matrix});
  const Measured measured{.field = exact_field(problem)};
  problem.materials[0].E = 1e-3;
  EXPECT_NEAR(fit_to(problem, {{"material[0].E"}}, measured).unknowns[0].value, 100, 1e-4);
}

TEST(Constants, IgnoreARigidMotionThatTheModelCannotKnow) {
  Problem truth = pulled(Physics::elasticity, {12, 7}, {matrix, fibre});
  for (const bool floating : {false, true}) {
    if (floating) {
      truth.fixes.clear();
      truth.loads = {{.on = {"xmin", "xmax"}, .pressure = -1}};
    }
    const NdArray u = exact_field(truth);
    for (Index node = 0; node < u.size() / 2; ++node) {
      const Index x = node % 13, y = node / 13;
      u.values<double>()[2 * node] += 3 - 0.01 * static_cast<double>(y);
      u.values<double>()[2 * node + 1] += 0.01 * static_cast<double>(x);
    }
    EXPECT_THAT(
        values_of(fit_to(with_guesses(truth, 300), elastic,
                         {.field = u, .remove_rigid_motion = !floating, .finite_rotation = false})),
        Pointwise(is_within(1e-6), std::vector{100., 0.35, 900., 0.2}));
  }
}

}  // namespace
}  // namespace fieldgrad
