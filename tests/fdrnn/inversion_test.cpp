#include "fdrnn/signals.hpp"
#include "tests/fdrnn/samples.hpp"
#include "tests/scratch_folder.hpp"

namespace fieldgrad {
namespace {

const Device cpu = Device::cpu();
const std::vector<Unknown> field{{"material[0].velocity", Unknown::Kind::field, {{1500, 2600}}}};
const std::string blob = "2000 + 200 * exp(-((x - 210)^2 + (y - 180)^2) / 60^2)";

// Four shots within a ring of receivers.
Survey ring(const Value& velocity) {
  Survey survey{.grid = {{41, 41}, {10}},
                .materials = {{.velocity = velocity}},
                .step = 0.002,
                .samples = 220,
                .wavelet = {.ricker = 14}};
  const auto at = [](double turn) {
    return std::vector{200 + 190 * std::cos(turn * std::numbers::pi / 12),
                       200 + 190 * std::sin(turn * std::numbers::pi / 12)};
  };
  for (int shot = 0; shot < 4; ++shot) {
    survey.shots.push_back({{{at(6 * shot + 0.5)}}});
    for (int n = 0; n < 24; ++n) survey.shots.back().receivers.push_back({at(n)});
  }
  return survey;
}

NdArray recorded(const Survey& survey) {
  return cast(WaveNetwork(survey, cpu, {.fastest = 2600}).propagate().traces, Type::float64)
      .value()
      .to_host();
}

// The share of the start's error that is left.
double error_left(const Inversion& found, const Value& truth = blob, double start = 2000) {
  const Var exact = WaveNetwork(ring(truth), cpu).velocity();
  return norm(Tensor::from(cpu, found.medium.at("velocity")) - exact) / norm(exact - start);
}

TEST(Inversions, RecoverABlobAsAFieldOrANetwork) {
  const MeasuredTraces measured{recorded(ring(blob))};
  EXPECT_LT(error_left(identify(ring(2000), field, measured, cpu, {.fit = {.iterations = 30}})),
            0.15);
  EXPECT_LT(
      error_left(identify(ring(2000), {{field[0].key, Unknown::Kind::network, field[0].bounds}},
                          measured, cpu)),
      0.3);
}

TEST(Inversions, EscapeCycleSkippingThroughBands) {
  const MeasuredTraces measured{recorded(ring(2400))};
  const std::vector<Unknown> constant{{field[0].key, Unknown::Kind::constant, field[0].bounds}};
  const Inversion found = identify(ring(1550), constant, measured, cpu, {.bands = {3, 7}});
  EXPECT_TRUE(found.converged);
  EXPECT_NEAR(found.unknowns[0].value, 2400, 0.01);
}

TEST(Inversions, GiveAConstantsErrorAndSayWhatWavesNeverReach) {
  Survey survey = ring(2100);
  const NdArray clean = recorded(survey);
  const MeasuredTraces noisy{
      (Tensor::from(cpu, clean) + 0.02 * random_tensor(cpu, clean.shape(), 1)).value().to_host()};
  survey.grid.points[0] = 300;
  survey.materials = {{.velocity = 2050}, {.where = "x > 2500", .velocity = 2050}};
  const Inversion found =
      identify(survey, {{"material[0].velocity"}, {"material[1].velocity"}}, noisy, cpu);
  EXPECT_NEAR(found.noise, 0.02 / std::sqrt(3), 3e-4);
  EXPECT_NEAR(found.unknowns[0].value, 2100, 4 * found.unknowns[0].standard_error);
  EXPECT_LT(found.unknowns[0].standard_error, 2);
  EXPECT_FALSE(found.unknowns[1].determined);
}

TEST(Inversions, CopeWithUnknownGainsWaveletsAndBackgrounds) {
  const InversionOptions options{.fit = {.iterations = 40}};
  const NdArray clean = recorded(ring(blob));
  const Var gains = random_tensor(cpu, {4, 24, 1}, 1, 1e-9, 5e-9);
  EXPECT_LT(error_left(identify(
                ring(2000), field,
                {.traces = (gains * Tensor::from(cpu, clean)).value().to_host(), .normalise = true},
                cpu, options)),
            0.25);

  Survey other = ring(blob);
  other.wavelet = {.ricker = 12, .delay = 0.13};
  for (Shot& shot : other.shots) shot.sources[0].amplitude = -3e5;
  const Inversion found = identify(ring(2000), field, {recorded(other)}, cpu,
                                   {.fit = options.fit, .estimate_wavelet = true});
  EXPECT_LT(error_left(found), 0.35);
  EXPECT_NEAR(found.wavelets[65] / -3e5, 1, 0.1);

  const auto with_clutter = [](const NdArray& traces) {
    return (Tensor::from(cpu, traces) + random_tensor(cpu, traces.shape(), 2)).value().to_host();
  };
  EXPECT_LT(error_left(identify(
                ring(2000), field,
                {.traces = with_clutter(clean), .baseline = with_clutter(recorded(ring(2000)))},
                cpu, options)),
            0.15);
}

TEST(Inversions, EstimateTheWaveletWithinTheMisfitAndItsGradient) {
  const auto bar = [](double velocity) {
    return Survey{.grid = {{101}, {1e-4}},
                  .materials = {{.velocity = velocity}},
                  .step = 5e-9,
                  .samples = 1500,
                  .wavelet = {.burst = 5e6, .cycles = 3},
                  .shots = {{{{{0}}}, {{{0}}, {{0.004}}}}},
                  .sides = {Side::rigid, Side::free}};
  };
  InversionOptions options{.waves = {.precision = Type::float64, .fastest = 9000},
                           .estimate_wavelet = true};
  const NdArray traces =
      WaveNetwork(bar(5900), cpu, options.waves).propagate().traces.value().to_host();
  const std::vector<Unknown> constant{{field[0].key}};
  for (const bool normalise : {false, true}) {
    const MeasuredTraces measured{
        .traces = traces, .mute = Mute{.start = 2e-7}, .normalise = normalise};
    const auto at = [&](double velocity) {
      return misfit_gradient(bar(velocity), constant, measured, cpu, options);
    };
    EXPECT_NEAR((at(5920.01).misfit - at(5919.99).misfit) / 0.02 / at(5920).unknowns[0].gradient, 1,
                1e-4);
    EXPECT_NEAR(identify(bar(5920), constant, measured, cpu, options).unknowns[0].value, 5900,
                0.01);
  }
}

TEST(Inversions, DoNotFitNoiseInTheWaveletsBandAndNameAGain) {
  const Var clean = Tensor::from(cpu, recorded(ring(blob)));
  const NdArray noise = random_tensor(cpu, clean.shape(), 3).to_host();
  low_pass(noise, 0.002, 30);
  const Var coloured = Tensor::from(cpu, noise);
  const Var seen = clean + 0.1 * norm(clean) / norm(coloured) * coloured;
  const Inversion found = identify(ring(2000), field, {seen.value().to_host()}, cpu);
  EXPECT_LT(error_left(found), 0.5);
  EXPECT_THAT(found.notes, testing::Not(has_note("gain")));
  EXPECT_THAT(identify(ring(2000), field, {(1.5 * clean).value().to_host()}, cpu,
                       {.fit = {.iterations = 1}})
                  .notes,
              has_note("A gain of 1.4"));
}

TEST(Inversions, MisfitHasTheDocumentedFormulaAndItsGradient) {
  MeasuredTraces measured{.traces = recorded(ring(blob)),
                          .weights = random_tensor(cpu, {4, 24}, 1, 0, 2).to_host(),
                          .noise = 0.5};
  std::ranges::fill(measured.traces.values<double>().subspan(300, 500), NAN);
  const NdArray start =
      WaveNetwork(ring(2000), cpu, in_double).propagate().traces.value().to_host();
  double misfit = 0;
  for (Index n = 0; n < start.size(); ++n)
    misfit += n >= 300 && n < 800
                  ? 0
                  : 2 * std::pow(measured.weights[n / 220] * (start[n] - measured.traces[n]), 2);
  const auto at = [&](double velocity) {
    return misfit_gradient(ring(velocity), {{field[0].key}}, measured, cpu,
                           {.waves = {.precision = Type::float64, .fastest = 2100}});
  };
  EXPECT_NEAR(at(2000).misfit / misfit, 1, 1e-3);

  measured.normalise = true;
  measured.mute = {.start = 0.05, .start_velocity = 3000, .end = 0.35};
  EXPECT_NEAR((at(2000.01).misfit - at(1999.99).misfit) / 0.02 / at(2000).unknowns[0].gradient, 1,
              1e-6);
  measured.mute->start = 1;
  EXPECT_THAT([&] { at(2000); }, throws("muted"));
}

TEST(Inversions, KeepWhatIsKnownAndResumeToTheSameBits) {
  const ScratchFolder folder;
  const MeasuredTraces measured{recorded(ring(blob))};
  InversionOptions options{
      .fit = {.iterations = 14}, .bands = {8}, .known = "y < 100", .estimate_wavelet = true};
  const Inversion unbroken = identify(ring(2000), field, measured, cpu, options);
  EXPECT_EQ(unbroken.medium.at("velocity")[9 * 41 + 20], 2000);
  EXPECT_NE(unbroken.medium.at("velocity")[10 * 41 + 20], 2000);
  options.fit.checkpoint = folder / "state";
  for (const int last : {3, 7, 9}) {
    options.fit.progress = [last](int iteration, double /*misfit*/) {
      if (iteration == last) throw std::runtime_error("stop");
    };
    EXPECT_THROW(identify(ring(2000), field, measured, cpu, options), std::runtime_error);
  }
  options.fit.progress = {};
  const Inversion resumed = identify(ring(2000), field, measured, cpu, options);
  EXPECT_THAT(resumed.notes, has_note("Resumed"));
  EXPECT_EQ(resumed.history, unbroken.history);
  EXPECT_EQ(distance(resumed.medium.at("velocity"), unbroken.medium.at("velocity")), 0);
}

}  // namespace
}  // namespace fieldgrad
