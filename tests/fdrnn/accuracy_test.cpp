#include <rapidcheck.h>

#include "tests/fdrnn/samples.hpp"

namespace fieldgrad {
namespace {

using std::numbers::pi;

const Device cpu = Device::cpu();

Var traces_of(const Survey& survey, const WaveOptions& options = {}) {
  return WaveNetwork(survey, cpu, options).propagate().traces;
}

Tensor sampled(const Survey& survey, const std::function<double(double)>& of_time) {
  std::vector<double> values(survey.samples);
  for (Index n = 0; n < survey.samples; ++n)
    values[n] = of_time(static_cast<double>(n) * survey.step);
  return Tensor::from(cpu, values).reshaped({1, 1, survey.samples});
}

TEST(WaveAccuracy, ConvergesAtTheStencilsOrder) {
  for (const int order : {2, 4, 6, 8}) {
    const auto error = [&](Index cells) {
      const double spacing = 1.0 / static_cast<double>(cells);
      const Survey survey{.grid = {{cells + 1}, {spacing}},
                          .materials = {{.velocity = 1}},
                          .step = 0.002,
                          .samples = 50,
                          .shots = {{}},
                          .order = order,
                          .sides = {Side::free, Side::free}};
      const WaveNetwork network(survey, cpu, {.precision = Type::float64, .substeps = 400});
      std::vector<double> mode(cells + 1);
      for (Index n = 0; n <= cells; ++n)
        mode[n] = std::sin(4 * pi * spacing * static_cast<double>(n));
      const Var now = Tensor::from(cpu, mode).reshaped({1, cells + 1});
      const Var state = network.state_of(now, std::cos(4 * pi * survey.step / 400) * now);
      return relative(
          network.field_of(network.propagate({.state = state, .keep_state = true}).state),
          std::cos(0.4 * pi) * now);
    };
    EXPECT_NEAR(std::log2(error(20) / error(40)), order, 0.12);
  }
}

TEST(WaveAccuracy, MatchesGreensFunctionsBetweenPointsAndBesideMirrors) {
  for (const Side side : {Side::absorbing, Side::free, Side::rigid}) {
    const std::vector from{41.3, 50.1, 13.7}, to{90.2, 61.5, 2.9};
    const Survey survey{.grid = {{25, 25, 16}, {5, 4, 4.5}},
                        .materials = {{.velocity = 1000}},
                        .step = 1e-3,
                        .samples = 200,
                        .wavelet = {.ricker = 16},
                        .shots = {{{{from}}, {{to}}}},
                        .order = 8,
                        .sides = {{{}, {}, {}, {}, side}}};
    const auto direct = [&](double time, double depth) {
      const double range = std::hypot(to[0] - from[0], to[1] - from[1], depth);
      return ricker(time - range / 1000, 16) / (4 * pi * range);
    };
    const double sign = side == Side::free ? -1 : side == Side::rigid ? 1 : 0;
    EXPECT_LT(relative(traces_of(survey, {.substeps = 2}),
                       sampled(survey,
                               [&](double time) {
                                 return direct(time, to[2] - from[2]) +
                                        sign * direct(time, to[2] + from[2]);
                               })),
              3e-3);
  }
}

// In 1D the wave is the integral of the wavelet. A wide source averages its delays.
TEST(WaveAccuracy, AWideSourceIsTheMeanOfItsPoints) {
  const Survey survey{
      .grid = {{201}, {1}},
      .materials = {{.velocity = 2}},
      .step = 0.1,
      .samples = 1800,
      .wavelet = {.ricker = 0.03},
      .shots = {{{{.position = {50.3}, .size = {25}, .delay = 7, .amplitude = 3}}, {{{150}}}}},
      .order = 8};
  const auto twice_integrated = [](double time) {
    return -std::exp(-std::pow(pi * (0.03 * time - 1.5), 2)) / (2 * std::pow(pi * 0.03, 2));
  };
  const auto exact = [&](double time) {
    return 3 * 2.0 / 2 * 2 / 25 *
           (twice_integrated(time - 7 - 87.2 / 2) - twice_integrated(time - 7 - 112.2 / 2));
  };
  EXPECT_LT(relative(traces_of(survey), sampled(survey, exact)), 1e-3);
}

TEST(WaveAccuracy, SampledWaveletsAreInterpolatedForSubsteps) {
  Survey survey = awkward({30, 12}, 4, {}, 80);
  survey.wavelet = {.ricker = 0.1};
  const Var expected = traces_of(survey);
  survey.wavelet = {
      .samples =
          sampled(survey, [](double time) { return ricker(time, 0.1); }).to_host().reshaped({80})};
  EXPECT_LT(relative(traces_of(survey), expected), 1e-4);
}

// Against a grid so large that nothing returns, at each side, in the corners and along the top.
TEST(WaveAccuracy, EchoesLessThanAThousandthAtAnyFrequency) {
  for (const auto& [frequency, velocity] : {std::pair{10., 2000.}, {1e6, 6000.}}) {
    for (const double points_per_wavelength : {15., 50.}) {
      const double h = velocity / frequency / points_per_wavelength;
      Survey survey{.grid = {{101, 81}, {h}},
                    .materials = {{.velocity = velocity}},
                    .step = 0.4 * h / velocity,
                    .samples = 900,
                    .wavelet = {.ricker = frequency}};
      survey.shots = {{{{{30 * h, 5 * h}}},
                       {{{100 * h, 0}},
                        {{0, 40 * h}},
                        {{100 * h, 80 * h}},
                        {{30 * h, 80 * h}},
                        {{50 * h, 40 * h}}}}};
      const Var bounded = traces_of(survey);
      survey.grid = {{501, 481}, {h}, {-200 * h, -200 * h}};
      const Var open = traces_of(survey);
      for (Index n = 0; n < 5; ++n)
        EXPECT_LT(relative(slice(bounded, 1, n, n + 1), slice(open, 1, n, n + 1)), 1e-3)
            << frequency << " " << n;
    }
  }
}

TEST(WaveAccuracy, DiesAwayInRoughMediaAtTheLimitOfStability) {
  for (const int order : {2, 4, 8}) {
    const NdArray rough = random_tensor(cpu, {20, 30}, 1, 1, 4).to_host();
    const Survey survey{.grid = {{30, 20}, {1}},
                        .materials = {{.velocity = rough}},
                        .step = 1,
                        .samples = 8000,
                        .wavelet = {.ricker = 0.04},
                        .shots = {{{{{3, 3}}}, {{{25, 15}}}}},
                        .order = order,
                        .sides = {{{}, {}, Side::free}}};
    const Var traces = cast(traces_of(survey), Type::float64);
    EXPECT_LT(norm(slice(traces, 2, 7000, 8000)), 1e-3 * norm(traces)) << order;
  }
}

TEST(WaveAccuracy, IsReciprocalForAnySidesAndThreads) {
  setenv("RC_PARAMS", "seed=7 max_success=60", 0);
  EXPECT_TRUE(rc::check([](std::uint32_t seed) {
    const std::vector<Index> points{*rc::gen::element(9, 16, 33, 1100),
                                    *rc::gen::element(9, 40, 90)};
    Survey survey{
        .grid = {points, {1}},
        .materials = {{.velocity =
                           random_tensor(cpu, {points[1], points[0]}, seed, 1, 2).to_host()}},
        .step = 0.25,
        .samples = 100,
        .wavelet = {.ricker = 0.2},
        .order = *rc::gen::element(2, 4, 6, 8)};
    for (int n = 0; n < 4; ++n)
      survey.sides.at(n) = *rc::gen::element(Side::absorbing, Side::free, Side::rigid);
    const std::vector a{static_cast<double>(points[0]) - 5, 4.0},
        b{static_cast<double>(points[0]) - 4.6, 3.7};
    survey.shots = {{{{a}}, {{b}}}, {{{b}}, {{a}}}};
    const Var traces =
        WaveNetwork(survey, Device::cpu({.threads = 1}), in_double).propagate().traces;
    RC_ASSERT(relative(row(traces, 0), row(traces, 1)) < 1e-6);
    const Var shared =
        WaveNetwork(survey, Device::cpu({.threads = *rc::gen::element(3, 4, 8)}), in_double)
            .propagate()
            .traces;
    RC_ASSERT(shared.value().to_vector() == traces.value().to_vector());
  }));
}

TEST(WaveInput, IsRefusedWithThePlaceAndTheValue) {
  const auto with = [](const std::function<void(Survey&)>& change) {
    return [=] {
      Survey survey = awkward({19, 9}, 4);
      change(survey);
      traces_of(survey);
    };
  };
  EXPECT_THAT(with([](Survey& s) { s.shots[1].receivers[0].position[0] = 30; }),
              throws("receiver 0 of shot 1, at (30, 0.96), is outside the grid, which spans x from "
                     "0 to 18, y from 0 to 9.6; the receivers span x from 1.8 to 30"));
  EXPECT_THAT(with([](Survey& s) { s.shots[0].sources[1].position[1] = NAN; }),
              throws("source 1 of shot 0"));
  EXPECT_THAT(with([](Survey& s) { s.materials[1].velocity = "4 - x"; }),
              throws("velocity = 0 at (4, 0)"));
  EXPECT_THAT(with([](Survey& s) { s.materials[0].velocity = 1e9; }), throws("Check the units"));
  EXPECT_THAT(with([](Survey& s) { s.wavelet.ricker = 50; }), throws("at most 0.5"));
  EXPECT_THAT(with([](Survey& s) {
                s.sides[2] = Side::free;
                s.shots[2].receivers[0] = {{3, 0}};
              }),
              throws("on a free side"));
  const WaveNetwork network(awkward({19, 9}, 4), cpu);
  EXPECT_THAT(network.outline().notes, has_note("points per wavelength"));
  EXPECT_THAT([&] { network.propagate({.velocity = 2 * network.velocity()}); }, throws("unstable"));
}

TEST(WaveMemory, StaysWithinItsBudget) {
  Survey survey = awkward({200, 100}, 4, {}, 200);
  const double least = WaveNetwork(survey, cpu).outline().least_bytes;
  for (const double budget : {least, 3 * least}) {
    const Device fresh = Device::cpu();
    const WaveNetwork network(survey, fresh, {.memory = budget});
    Tape tape;
    const Var velocity = tape.variable(network.velocity());
    tape.gradient(sum(network.propagate({.velocity = velocity}).traces), velocity);
    EXPECT_LT(static_cast<double>(fresh.peak_bytes()),
              budget + 5.0 * static_cast<double>(network.velocity().bytes()));
  }
}

}  // namespace
}  // namespace fieldgrad
