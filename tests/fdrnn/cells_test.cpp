// The staggered cells and the stencil, against closed forms.
#include <complex>

#include "tests/fdrnn/samples.hpp"

namespace fieldgrad {
namespace {

using enum Side;
using std::numbers::pi;

const Device cpu = Device::cpu();

// Aluminium, in millimetres and microseconds.
constexpr double vp = 6.32, vs = 3.13, density = 2.7;
const WaveMaterial metal{.vp = vp, .vs = vs, .density = density};

Var traces_of(const Survey& survey, const WaveOptions& options = {}) {
  return cast(WaveNetwork(survey, cpu, options).propagate().traces, Type::float64);
}

Var sampled(const Survey& survey, const std::function<double(double)>& of_time) {
  std::vector<double> values(survey.samples);
  for (Index n = 0; n < survey.samples; ++n)
    values[n] = of_time(static_cast<double>(n) * survey.step);
  return Tensor::from(cpu, values).reshaped({1, 1, survey.samples});
}

Var trace(const Var& traces, Index receiver) { return slice(traces, 1, receiver, receiver + 1); }

double largest(const Var& values) { return std::ranges::max(abs(values).value().to_vector()); }

// By bisection, of a function that changes sign once.
double root_of(const std::function<double(double)>& function, double low, double high) {
  for (int n = 0; n < 60; ++n) {
    const double middle = (low + high) / 2;
    ((function(middle) > 0) == (function(low) > 0) ? low : high) = middle;
  }
  return low;
}

// Between the two receivers, at one frequency: the one nearest to a guess.
double phase_speed(const Survey& survey, double frequency, double guess) {
  const Var traces = traces_of(survey);
  const auto spectrum = [&](Index receiver) {
    const auto part = [&](double phase) {
      return dot(trace(traces, receiver),
                 sampled(survey,
                         [&](double t) { return std::cos(2 * pi * frequency * t - phase); }))
          .item();
    };
    return std::complex(part(0), part(pi / 2));
  };
  const std::vector<Receiver>& ends = survey.shots[0].receivers;
  const double at_unit_speed = 2 * pi * frequency * (ends[1].position[0] - ends[0].position[0]);
  return at_unit_speed /
         (at_unit_speed / guess +
          std::remainder(std::arg(spectrum(1) / spectrum(0)) - at_unit_speed / guess, 2 * pi));
}

TEST(DensityWaves, ReflectAndTransmitByTheirImpedances) {
  for (const double heavy : {3.0, 1e-3, 1e4}) {
    const Survey survey{.grid = {{401}},
                        .materials = {{.velocity = 1, .density = 2},
                                      {.where = "x > 200", .velocity = 1.5, .density = heavy}},
                        .step = 0.1,
                        .samples = 2700,
                        .wavelet = {.ricker = 0.02},
                        .shots = {{{{{150.3}}}, {{{170.6}}, {{260.2}}}}}};
    // The integral of the wavelet, times half the impedance.
    const auto pulse = [](double t) {
      return (t - 75) * std::exp(-std::pow(pi * 0.02 * (t - 75), 2));
    };
    const double echo = (1.5 * heavy - 2) / (1.5 * heavy + 2);
    const Var traces = traces_of(survey);
    EXPECT_LT(relative(trace(traces, 0),
                       sampled(survey,
                               [&](double t) { return pulse(t - 20.3) + echo * pulse(t - 80.1); })),
              3e-3)
        << heavy;
    EXPECT_LT(
        relative(
            trace(traces, 1),
            sampled(survey, [&](double t) { return (1 + echo) * pulse(t - 50.2 - 59.7 / 1.5); })),
        3e-3)
        << heavy;
    EXPECT_EQ(WaveNetwork(survey, cpu).outline().substeps, 1);
  }
}

TEST(DensityWaves, AgreeWithTheUniformCellAndAtSidesToSecondOrder) {
  for (const int order : {4, 6, 8}) {
    const auto difference = [&](Index refinement, std::array<Side, 6> sides) {
      Survey survey{
          .grid = {{80 * refinement + 1, 60 * refinement + 1},
                   {1.0 / static_cast<double>(refinement), 1.2 / static_cast<double>(refinement)}},
          .materials = {{.velocity = "1 + y / 200"}},
          .step = 0.2,
          .samples = 800,
          .wavelet = {.ricker = 0.04},
          .shots = {{{{{20.4, 2.2}}}, {{{61.5, 30.1}}, {{1.3, 50}}}}},
          .order = order,
          .sides = sides};
      const Var expected = traces_of(survey);
      survey.materials[0].density = 7;
      return relative(traces_of(survey) / 7, expected);
    };
    EXPECT_LT(difference(1, {}), 3e-3) << order;
    EXPECT_LT(difference(2, {rigid, absorbing, free}), difference(1, {rigid, absorbing, free}) / 3)
        << order;
  }
}

TEST(DensityWaves, MeetAVoidAsARigidSideHalfwayToIt) {
  for (const WaveMaterial& hole : {WaveMaterial{.where = "y < 10", .is_void = true},
                                   {.where = "y < 10", .velocity = 1, .indicator = 1e-5}}) {
    Survey survey{.grid = {{81, 61}},
                  .materials = {{.velocity = 1}, hole},
                  .step = 0.25,
                  .samples = 700,
                  .wavelet = {.ricker = 0.03},
                  .shots = {{{{{20.4, 9.5}}}, {{{61.5, 30.1}}, {{50.2, 10.7}}}}}};
    const Var found = traces_of(survey);
    survey.grid.origin = {0, 9.5};
    survey.materials.pop_back();
    survey.sides[2] = rigid;
    EXPECT_LT(relative(found, traces_of(survey)), 0.02);
  }
}

TEST(ElasticWaves, MatchStokesSolutionAndAnExplosionInAFullSpace) {
  const std::vector from{4.13, 5.01, 3.7}, to{9.02, 7.15, 6.29}, force{0.3, -0.5, 0.8};
  const Survey survey{.physics = WavePhysics::elastic,
                      .grid = {{25, 24, 22}, {0.5, 0.45, 0.48}},
                      .materials = {metal},
                      .step = 0.02,
                      .samples = 350,
                      .wavelet = {.ricker = 0.45},
                      .shots = {{{{.position = from, .force = force}}, {{to}}},
                                {{{.position = from, .explosive = true}}, {{to}}}}};
  const Var traces = traces_of(survey);
  const double range = std::hypot(to[0] - from[0], to[1] - from[1], to[2] - from[2]);
  const auto wavelet = [](double t) { return ricker(t, 0.45); };
  double along = 0;
  for (int d = 0; d < 3; ++d) along += force[d] * (to[d] - from[d]) / range;
  for (int d = 0; d < 3; ++d) {
    const double ray = (to[d] - from[d]) / range, part = (range / vs - range / vp) / 200;
    const auto stokes = [&](double t) {
      double near = 0;
      for (int n = 0; n < 200; ++n)
        near += part * (range / vp + (n + 0.5) * part) * wavelet(t - range / vp - (n + 0.5) * part);
      return ((3 * ray * along - force[d]) * near / (range * range) +
              ray * along * wavelet(t - range / vp) / (vp * vp) -
              (ray * along - force[d]) * wavelet(t - range / vs) / (vs * vs)) /
             (4 * pi * density * range);
    };
    const auto explosion = [&](double t) {
      const auto potential = [&](double r) {
        return wavelet(t - r / vp) / (4 * pi * density * vp * vp * r);
      };
      return ray * (potential(range - 1e-5) - potential(range + 1e-5)) / 2e-5;
    };
    const Var found = reshape(slice(traces, 3, d, d + 1), {2, 1, survey.samples});
    EXPECT_LT(relative(slice(found, 0, 0, 1), sampled(survey, stokes)), 0.015) << d;
    EXPECT_LT(relative(slice(found, 0, 1, 2), sampled(survey, explosion)), 0.005) << d;
  }
}

TEST(ElasticWaves, RayleighsHasItsSpeedOnASideOrAVoid) {
  const double speed = root_of(
      [](double c) {
        return std::pow(2 - c * c / (vs * vs), 2) -
               4 * std::sqrt((1 - c * c / (vp * vp)) * (1 - c * c / (vs * vs)));
      },
      0.5 * vs, vs);
  for (const bool hollow : {false, true}) {
    // At 1 MHz it has 15 points per wavelength.
    Survey survey{.physics = WavePhysics::elastic,
                  .grid = {{401, 71}, {0.2}, {0, hollow ? -0.9 : 0}},
                  .materials = {metal},
                  .step = 0.015,
                  .samples = 2400,
                  .wavelet = {.burst = 1},
                  .shots = {{{{.position = {2, 0}, .force = {0, 1}}},
                             {{{40, 0}, {}, {0, 1}}, {{75, 0}, {}, {0, 1}}}}}};
    if (hollow) survey.materials.push_back({.where = "y < 0", .is_void = true});
    survey.sides[2] = hollow ? absorbing : free;
    const double found = phase_speed(survey, 1, speed);
    RecordProperty(hollow ? "void" : "side", std::to_string(found / speed));
    EXPECT_NEAR(found / speed, 1, 0.01) << hollow;
  }
}

Survey plate(double sign, Index samples) {
  return {
      .physics = WavePhysics::elastic,
      .grid = {{401, 9}, {0.25}},
      .materials = {metal},
      .step = 0.02,
      .samples = samples,
      .wavelet = {.burst = 0.4},
      .shots = {{{{.position = {5, 0}, .force = {0, 1}}, {.position = {5, 2}, .force = {0, sign}}},
                 {{{40, 0}, {}, {1, 1}}, {{80, 0}, {}, {1, 1}}}}},
      .sides = {{{}, {}, free, free}}};
}

TEST(ElasticWaves, LambsHaveTheirSpeeds) {
  for (const bool symmetric : {true, false}) {
    // The Rayleigh-Lamb equation for a thickness of 2.
    const auto imbalance = [&](double c) {
      const double omega = 2 * pi * 0.4, k = omega / c;
      const std::complex<double> p = std::sqrt(std::complex(omega * omega / (vp * vp) - k * k)),
                                 q = std::sqrt(std::complex(omega * omega / (vs * vs) - k * k));
      const auto own = symmetric ? p : q, other = symmetric ? q : p;
      return ((q * q - k * k) * (q * q - k * k) * std::tan(other) / other +
              4 * k * k * own * std::tan(own))
          .real();
    };
    const double speed = symmetric ? root_of(imbalance, 4, 6) : root_of(imbalance, 1, 2.9);
    const double found = phase_speed(plate(symmetric ? -1 : 1, 3500), 0.4, speed);
    RecordProperty(symmetric ? "S0" : "A0", std::to_string(found / speed));
    EXPECT_NEAR(found / speed, 1, 0.02) << symmetric;
  }
}

TEST(ElasticWaves, LeaveGuidesEvenWhereCrestsRunBackward) {
  const WaveMaterial glass{.vp = vp, .vs = vp / std::numbers::sqrt3, .density = density},
      soil{.where = "y < 2", .vp = 2.8, .vs = 0.8, .density = 2};
  for (const auto& [materials, rows, top, bottom] : {std::tuple{std::vector{glass}, 9, free, free},
                                                     {{metal}, 9, rigid, rigid},
                                                     {{metal}, 17, free, rigid},
                                                     {{metal, soil}, 25, free, absorbing}}) {
    const Var traces =
        traces_of({.physics = WavePhysics::elastic,
                   .grid = {{41, rows}, {0.25}},
                   .materials = materials,
                   .step = 0.02,
                   .samples = 60'000,
                   .wavelet = {.ricker = 0.7},
                   .shots = {{{{.position = {3, 0.6}, .force = {0.6, 0.8}}}, {{{8, 0.7}}}}},
                   .sides = {{{}, {}, top, bottom}}});
    const auto within = [&](Index from, Index to) { return largest(slice(traces, 2, from, to)); };
    EXPECT_LT(within(50'000, 60'000), within(10'000, 20'000)) << rows;
    EXPECT_LT(within(50'000, 60'000), 0.1 * within(0, 2000)) << rows;
  }
}

TEST(ElasticWaves, StationsKeepToTheirSideOfAShoreOrACrack) {
  const auto seabed = [](Index refinement, double source) {
    const double h = 1.0 / static_cast<double>(refinement);
    return traces_of(
        {.physics = WavePhysics::elastic,
         .grid = {{60 * refinement, 40 * refinement}, {h}, {0, h / 2}},
         .materials = {{.vp = 2.5, .vs = 1.3, .density = 2},
                       {.where = "y < 20", .vp = 1.5, .vs = 0, .density = 1}},
         .step = 0.05,
         .samples = 2400,
         .wavelet = {.ricker = 0.03},
         .shots = {{{{.position = {10, source}, .explosive = true}}, {{{40, 20}}, {{45, 19.8}}}}}});
  };
  for (const double source : {19.8, 20.2})
    EXPECT_LT(relative(seabed(1, source), seabed(3, source)), 0.05) << source;

  Survey cracked = plate(1, 1000);
  cracked.materials.push_back({.where = "x == 10", .is_void = true});
  cracked.shots[0].receivers = {{{9.85, 1}}, {{10.15, 1}}};
  const Var traces = traces_of(cracked);
  EXPECT_GT(largest(trace(traces, 0)), 0);
  EXPECT_EQ(largest(trace(traces, 1)), 0);
}

TEST(ElasticWaves, AFluidCarriesWhatTheAcousticCellDoes) {
  Survey survey{.grid = {{81, 61}},
                .materials = {{.velocity = 1, .density = 1},
                              {.where = "y > 30", .velocity = 1.4, .density = 2}},
                .step = 0.2,
                .samples = 800,
                .wavelet = {.ricker = 0.035},
                .shots = {{{{{20.4, 12.2}}}, {{{60, 19.9}}, {{60, 20.1}}}}},
                .sides = {{{}, {}, free}}};
  // An explosion's moment is the pressure's source, integrated twice, times the bulk modulus.
  const Var pressure = traces_of(survey, in_double);
  survey.physics = WavePhysics::elastic;
  for (WaveMaterial& material : survey.materials) {
    material.vp = std::exchange(material.velocity, {});
    material.vs = 0;
  }
  survey.shots = {{{{.position = {20.4, 12.2}, .explosive = true}}, {{{60, 20}, {}, {0, 1}}}}};
  EXPECT_LT(relative(traces_of(survey), (trace(pressure, 0) - trace(pressure, 1)) / 0.2), 0.02);
}

TEST(ElasticWaves, EchoLittleFromTheLayers) {
  const auto traces = [](Index margin) {
    return traces_of(
        {.physics = WavePhysics::elastic,
         .grid = {{61 + 2 * margin, 61 + 2 * margin},
                  {0.25},
                  {-0.25 * static_cast<double>(margin), -0.25 * static_cast<double>(margin)}},
         .materials = {metal},
         .step = 0.018,
         .samples = 700,
         .wavelet = {.ricker = 0.8},
         .shots = {
             {{{.position = {3, 1}, .force = {0.6, 0.8}}}, {{{14, 0.5}}, {{7, 7}}, {{1, 14}}}}}});
  };
  const Var far = traces(170);
  const double echo = largest(traces(0) - far) / largest(far);
  RecordProperty("echo", std::to_string(echo));
  EXPECT_LT(echo, 1e-3);
}

TEST(ElasticWaves, StayBoundedInRoughMediaAtTheLimitOfStability) {
  for (const int order : {2, 4, 8}) {
    Survey survey{.physics = WavePhysics::elastic,
                  .grid = {{40, 33}, {1, 0.8}},
                  .materials = {{.vp = "2 + sin(7 * x * y)",
                                 .vs = "(2 + sin(7 * x * y)) * 0.43 * (1 + sin(5 * x + y * y))",
                                 .density = "exp(3 * sin(3 * x * x + y))"},
                                {.where = "sin(11 * x + 3 * y * y) > 0.9", .is_void = true},
                                {.where = "y < 5", .vp = 1.2, .vs = 0, .density = 1}},
                  .step = 10,
                  .samples = 300,
                  .wavelet = {.ricker = 0.02},
                  .shots = {{{{.position = {20, 3}, .explosive = true}}, {{{10, 2}}}}},
                  .order = order,
                  .sides = {free, rigid, free, rigid}};
    const Var traces = traces_of(survey);
    EXPECT_LT(largest(slice(traces, 2, 200, 300)), 10 * largest(slice(traces, 2, 0, 100))) << order;
  }
}

TEST(CellInput, IsRefusedWithThePlaceAndTheValue) {
  const auto refused = [](const std::function<void(Survey&)>& change, const std::string& text) {
    Survey survey = as_solid(awkward({19, 9}, 4));
    change(survey);
    EXPECT_THAT([&] { WaveNetwork(survey, cpu); }, throws(text));
  };
  refused([](Survey& s) { s.materials[1].vs = 2.2; },
          "vs = 2.2 and vp = 2.5 at (4, 0) give a bulk modulus of -0.203");
  refused([](Survey& s) { s.materials[0].density = "3 - x"; },
          "density = 0 at (3, 0) must be positive");
  refused([](Survey& s) { s.materials[2].indicator = 1.5; },
          "indicator = 1.5 at (2, 0) must be from 0");
  refused([](Survey& s) { s.materials[0].vs = {}; }, "vs is missing");
  refused([](Survey& s) { s.materials[0].velocity = 1; }, "velocity is for acoustic waves");
  refused([](Survey& s) { s.materials.push_back({.where = "x > 14", .is_void = true}); },
          "source 0 of shot 1, at (17.28, 0.192), lies in a void");
  refused([](Survey& s) { s.shots[1].sources[0].force = {}; }, "needs either a force");
  refused([](Survey& s) { s.shots[1].sources[0].force = {1}; }, "has force = [1]");
  refused([](Survey& s) { s.shots[1].receivers[0].direction = {1, 0}; },
          "a direction to all receivers, or to none");
  refused([](Survey& s) { s.stencil = {1}; }, "a stencil is for acoustic waves");

  const WaveNetwork solid(as_solid(awkward({19, 9}, 4)), cpu), fluid(awkward({19, 9}, 4), cpu);
  const auto number = [](double value) { return Tensor::scalar(cpu, value); };
  EXPECT_THAT([&] { solid.propagate({.density = number(-1)}); }, throws("density = -1 at (0, 0)"));
  EXPECT_THAT([&] { solid.propagate({.vs = number(0.9)}); },
              throws("vs = 0.9 and vp = 1 at (0, 0)"));
  EXPECT_THAT([&] { solid.propagate({.vp = 3 * solid.velocity()}); }, throws("where vp = 7.5"));
  EXPECT_THAT([&] { fluid.propagate({.density = number(1)}); },
              throws<UsageError>("materials have none"));
  EXPECT_THAT([&] { fluid.propagate({.stencil = Tensor::from(cpu, {1, -0.3})}); },
              throws("stencil = [1, -0.3] is unstable for any step: it multiplies a wave of"));
  EXPECT_THAT([&] { fluid.propagate({.stencil = Tensor::from(cpu, {9, 0})}); },
              throws("velocity = 2.5 at (4, 0) must be below"));
}

TEST(Stencils, OfASurveyActAsTheInputAndChooseTheStep) {
  Survey survey = awkward({19, 9}, 4);
  const WaveNetwork taylor(survey, cpu, in_double);
  survey.stencil = {1.4, -0.1};
  EXPECT_LT(relative(taylor.propagate({.stencil = Tensor::from(cpu, survey.stencil)}).traces,
                     traces_of(survey, in_double)),
            1e-14);
  survey.stencil = {9, 0};
  const WaveOutline outline = WaveNetwork(survey, cpu).outline();
  EXPECT_GE(outline.substeps, 2 * taylor.outline().substeps);
  EXPECT_THAT(outline.notes, has_note("speed of long waves"));
}

Survey block(const Value& indicator, WavePhysics physics) {
  Survey survey{.physics = physics,
                .grid = {{41, 31}},
                .materials = {{.velocity = 1, .indicator = indicator}},
                .step = 0.4,
                .samples = 260,
                .wavelet = {.ricker = 0.05},
                .layer = 8};
  const bool elastic = physics == WavePhysics::elastic;
  if (elastic) survey.materials = {{.vp = 1.5, .vs = 0.9, .density = 1, .indicator = indicator}};
  const std::vector<Receiver> ring{{{2, 2}},   {{20, 1}},  {{38, 2}}, {{39, 15}},
                                   {{38, 28}}, {{20, 29}}, {{2, 28}}, {{1, 15}}};
  for (std::size_t n = 0; n < ring.size(); n += 2)
    survey.shots.push_back({{{.position = ring[n].position,
                              .force = elastic ? std::vector{0.6, 0.8} : std::vector<double>{}}},
                            ring});
  return survey;
}

TEST(CellInversions, FindAVoid) {
  for (const WavePhysics physics : {WavePhysics::acoustic, WavePhysics::elastic}) {
    const Survey truth = block("(x - 23)^2 + (y - 13)^2 > 10", physics);
    const Inversion found =
        identify(block(1, physics), {{"material[0].indicator", Unknown::Kind::field}},
                 {.traces = traces_of(truth).value().to_host()}, cpu);
    const std::vector<double> solid = WaveNetwork(truth, cpu).medium().at("indicator").to_vector();
    int wrong = 0;
    for (Index n = 0; n < std::ssize(solid); ++n)
      wrong += std::abs(found.medium.at("indicator")[n] - solid[n]) > 0.5 ? 1 : 0;
    RecordProperty("wrong" + std::to_string(static_cast<int>(physics)), wrong);
    EXPECT_LT(wrong, std::ranges::count(solid, 0) / 4);
  }
}

TEST(CellInversions, FindASolidsConstantsBesideAFluid) {
  const auto survey = [](double fast, double slow, double mass) {
    Survey own = block({}, WavePhysics::elastic);
    own.materials = {
        {.vp = fast, .vs = slow, .density = mass},
        {.where = "y > 12 && y < 17 && abs(x - 20) < 9", .vp = 1, .vs = 0, .density = 0.5}};
    return own;
  };
  const NdArray traces = traces_of(survey(1.5, 0.9, 1), {.fastest = 1.6}).value().to_host();
  const Inversion found =
      identify(survey(1.45, 0.93, 1.1),
               {{"material[0].vp", {}, {{1.2, 1.6}}}, {"material[0].vs"}, {"material[0].density"}},
               {.traces = traces}, cpu);
  EXPECT_EQ(found.traces.shape(), traces.shape());
  EXPECT_THAT(
      (std::vector{found.unknowns[0].value, found.unknowns[1].value, found.unknowns[2].value}),
      near({1.5, 0.9, 1}, 1e-4));
}

}  // namespace
}  // namespace fieldgrad
