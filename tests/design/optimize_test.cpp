#include <numeric>

#include "fieldgrad/fenn/solve.hpp"
#include "tests/design/samples.hpp"
#include "tests/devices.hpp"
#include "tests/scratch_folder.hpp"

namespace fieldgrad {
namespace {

using testing::Contains;
using testing::HasSubstr;

const Device& cpu() {
  static const Device device = Device::cpu();
  return device;
}

// By an ordinary solve, with the moduli that the densities stand for.
double compliance_of(Problem problem, const Optimized& design) {
  Material& material = problem.materials[0];
  Value& modulus = problem.physics == Physics::heat ? material.conductivity : material.E;
  const NdArray moduli(design.density.shape(), Type::float64);
  for (Index n = 0; n < moduli.size(); ++n)
    moduli.values<double>()[n] =
        *modulus.number() * std::lerp(design.floor, 1, std::pow(design.density[n], 3));
  modulus = moduli;
  return 2 * solve(problem, cpu()).strain_energy;
}

TEST(Optimize, ReportsTheComplianceAndVolumeOfItsDesign) {
  for (const Problem& problem : {end_loaded({40, 20}), end_loaded({16, 8, 4}), heated({30, 24})}) {
    const Optimized design = optimize(problem, cpu(), {.volume = 0.4, .filter_radius = 1.6});
    const std::span<double> density = design.density.values<double>();
    EXPECT_NEAR(design.volume, std::reduce(density.begin(), density.end()) / density.size(), 1e-12);
    EXPECT_THAT(design.volume, testing::AllOf(testing::Le(0.4), testing::Gt(0.3999)));
    EXPECT_NEAR(design.compliance, compliance_of(problem, design), 2e-6 * design.compliance);
    EXPECT_LT(design.compliance, design.history.front() / 3);
    const Optimized grey =
        optimize(problem, cpu(), {.volume = 0.4, .filter_radius = 1.6, .threshold = false});
    EXPECT_LT(design.greyness, grey.greyness / 2);
    EXPECT_LT(design.compliance, grey.compliance);
    EXPECT_TRUE(design.converged);
  }
}

TEST(Optimize, FindsTheStraightBarThatBestCarriesAPull) {
  Problem problem = end_loaded({30, 20});
  problem.materials[0].nu = 0;
  problem.loads = {{.on = where("x == 30 && abs(y - 10) <= 4"), .force = {1, 0}}};
  const double bar = 30.0 / (2 * 8);  // L / (E A), which no layout of that volume can beat.
  for (const bool network : {false, true}) {
    const double found = optimize(problem, cpu(), {.volume = 0.4, .network = network}).compliance;
    EXPECT_THAT(found, testing::AllOf(testing::Ge(bar), testing::Lt(1.05 * bar))) << network;
  }
}

TEST(Optimize, ANetworkKeepsToTheVolumeIn3D) {
  const Optimized design =
      optimize(end_loaded({32, 16, 16}), cpu(), {.volume = 0.2, .network = true, .iterations = 40});
  EXPECT_NEAR(design.volume, 0.2, 1e-5);
  EXPECT_LT(design.compliance, design.history.front() / 10);
}

TEST(Optimize, KeepsItsRegionsAndWeighsItsLoadCases) {
  const Problem down = end_loaded({30, 16});
  Problem shared = down;
  shared.loads.clear();
  const std::vector<DesignCase> cases{
      {.loads = down.loads},
      {.loads = {{.on = where("x == 30 && y == 16"), .force = {1, 0}}}, .weight = 3},
      {.fixes = {{.on = where("x == 30 && y == 0"), .uy = 0}},
       .loads = {{.on = where("x == 15 && y == 16"), .force = {0, -2}}}}};
  const Optimized design = optimize(
      shared, cpu(),
      {.solid = "y > 15", .empty = "abs(x - 10) < 2 && y < 4", .cases = cases, .iterations = 30});
  EXPECT_EQ(design.density[15 * 30 + 29], 1);
  EXPECT_EQ(design.density[10], 0);
  double total = 0;
  for (std::size_t n = 0; n < cases.size(); ++n) {
    Problem own = shared;
    own.loads = cases[n].loads;
    std::ranges::copy(cases[n].fixes, std::back_inserter(own.fixes));
    const double expected = compliance_of(own, design);
    EXPECT_NEAR(design.compliances[n], expected, 2e-6 * expected);
    total += cases[n].weight * expected;
  }
  EXPECT_NEAR(design.compliance, total, 2e-6 * total);
}

TEST(Optimize, NotesLoadsThatHaveNoPath) {
  EXPECT_THAT(optimize(end_loaded({16, 8}), cpu(), {.empty = "abs(x - 8) < 1"}).notes,
              Contains(HasSubstr("does not carry its loads")));
}

TEST(Optimize, ResumesToTheSameBits) {
  const Problem problem = end_loaded({24, 12});
  for (const bool network : {false, true}) {
    const ScratchFolder folder;
    OptimizeOptions options{.network = network, .iterations = 30};
    const Optimized whole = optimize(problem, cpu(), options);
    options.checkpoint = folder / "state";
    options.progress = [](int step, double /*compliance*/) {
      if (step == 23) throw UsageError("stop");
    };
    EXPECT_THROW(optimize(problem, cpu(), options), UsageError);
    const Optimized resumed = optimize(problem, cpu(), options);
    EXPECT_THAT(resumed.notes, Contains(HasSubstr("Resumed")));
    EXPECT_EQ(resumed.history, whole.history);
    EXPECT_EQ(resumed.compliance, whole.compliance);

    options.volume = 0.4;
    options.iterations = 1;
    EXPECT_THAT(optimize(problem, cpu(), options).notes, Contains(HasSubstr("afresh")));
  }
}

TEST(Optimize, RefusesWhatHasNoAnswer) {
  const Problem beam = end_loaded({10, 4});
  const auto expect_refusal = [](const Problem& problem, const OptimizeOptions& options,
                                 const std::string& text) {
    EXPECT_THAT([&] { check_optimize(problem, cpu(), options); }, throws(text));
  };
  for (const double volume : {0.0, 1.0, -0.2, 40.0, double{NAN}})
    expect_refusal(beam, {.volume = volume}, "between 0 and 1");
  expect_refusal(beam, {.solid = "x < 6"}, "above 0.6, which the solid region already takes");
  expect_refusal(beam, {.empty = "y > 1"}, "below 0.25");
  expect_refusal(beam, {.solid = "x < 2", .empty = "y > 3"}, "both solid and empty");
  expect_refusal(beam, {.solid = "x < 0"}, "no cell");
  expect_refusal(beam, {.empty = "x > 9"}, "a load acts at (10, 0), within the empty region");
  expect_refusal(beam, {.empty = "x < 1"}, "this fix lies within the empty region");
  expect_refusal(beam, {.filter_radius = 0}, "a positive length");
  expect_refusal(beam, {.filter_radius = 11}, "below the grid's length");
  expect_refusal(beam, {.cases = {{.weight = -1}}}, "weight = -1 must be positive");

  Problem other = beam;
  other.loads.clear();
  expect_refusal(other, {}, "there is no load");
  other.loads = {{.on = "xmin", .force = {1, 0}}};
  expect_refusal(other, {}, "there is no load");
  other.loads = {{.body = {0, -1}}};
  expect_refusal(other, {}, "would change with the design");
  other = beam;
  other.fixes[0].ux = 0.1;
  expect_refusal(other, {}, "supports that stay still");
  other = heated({10, 4});
  other.loads.push_back({.on = "xmax", .convection = {{.coefficient = 2, .ambient = 25}}});
  expect_refusal(other, {}, "the temperatures 20 and 25 differ");
}

}  // namespace
}  // namespace fieldgrad
