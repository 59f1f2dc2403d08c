#include "tests/inverse/twins.hpp"
#include "tests/scratch_folder.hpp"

namespace fieldgrad {
namespace {

constexpr Unknown::Kind field = Unknown::Kind::field;

// A stiff disc or ball, a third of the grid across.
NdArray lump(const std::vector<Index>& cells) {
  NdArray moduli({cells.rbegin(), cells.rend()}, Type::float64);
  for (Index n = 0; n < moduli.size(); ++n) {
    double square = 0;
    Index rest = n;
    for (const Index extent : cells) {
      square += std::pow(
          (static_cast<double>(rest % extent) + 0.5) / static_cast<double>(extent) - 0.45, 2);
      rest /= extent;
    }
    moduli.values<double>()[n] = square < 0.06 ? 300 : 100;
  }
  return moduli;
}

struct Twin {
  Twin(Physics physics, const std::vector<Index>& cells)
      : truth(lump(cells)),
        name(physics == Physics::heat ? "conductivity" : "E"),
        problem(pulled(physics, cells, {{.E = truth, .nu = 0.3, .conductivity = truth}})),
        exact(exact_field(problem)) {
    problem.materials = {{.E = 500, .nu = 0.3, .conductivity = 500}};
  }

  Identified fit(const Measured& measured, const FitOptions& options = {},
                 Unknown unknown = {.key = {}, .kind = field}) const {
    unknown.key = "material[0]." + name;
    return fit_to(problem, {unknown}, measured, {.fit = options});
  }

  double error_of(const Identified& found) const { return distance(found.maps.at(name), truth); }

  NdArray truth;
  std::string name;
  Problem problem;
  NdArray exact;
};

TEST(Maps, AreExactFromCleanDataForEachPhysics) {
  for (const std::vector<Index>& cells : {std::vector<Index>{14, 11}, {8, 6, 5}}) {
    for (const Physics physics : {Physics::elasticity, Physics::neo_hookean, Physics::heat}) {
      const Twin twin(physics, cells);
      const Identified found = twin.fit({.field = twin.exact});
      EXPECT_TRUE(found.converged);
      EXPECT_LT(twin.error_of(found), 1e-3)
          << static_cast<int>(physics) << " in " << cells.size() << "D";
    }
  }
}

TEST(Maps, TakeAWeightNearTheBestWhetherOrNotTheNoiseIsGiven) {
  const Twin twin(Physics::elasticity, {30, 24});
  constexpr double noise = 1e-3;
  const NdArray noisy = with_noise(twin.exact, noise, 1);
  double best = INFINITY;
  for (const double smoothing : {0.1, 0.3, 3., 10.})
    best = std::min(
        best, twin.error_of(twin.fit({.field = noisy, .noise = noise}, {.smoothing = smoothing})));
  const Identified guessed = twin.fit({.field = noisy});
  EXPECT_NEAR(guessed.noise, noise, 0.1 * noise);
  EXPECT_LT(twin.error_of(guessed), 1.2 * best);
  EXPECT_LT(twin.error_of(twin.fit({.field = noisy, .noise = noise})), 1.2 * best);
  EXPECT_LT(twin.error_of(
                twin.fit({.field = noisy, .noise = noise}, {.regulariser = Regulariser::sharp})),
            0.7 * best);

  const Identified understated = twin.fit({.field = noisy, .noise = noise / 20});
  EXPECT_LT(twin.error_of(understated), 1.5 * best);
  EXPECT_THAT(understated.notes, has_note("times the given noise"));
}

TEST(Maps, StayWithinBoundsAndComeWithConstants) {
  Twin twin(Physics::elasticity, {14, 11});
  twin.problem.materials = {{.E = 150, .nu = 0.1}};
  const Identified both =
      fit_to(twin.problem, {{"material[0].E", field}, {"material[0].nu"}}, {.field = twin.exact});
  EXPECT_NEAR(both.unknowns[1].value, 0.3, 1e-5);
  EXPECT_LT(twin.error_of(both), 1e-4);
  for (const Unknown::Kind kind : {field, Unknown::Kind::network}) {
    const Identified found =
        twin.fit({.field = twin.exact}, {.iterations = 60}, {{}, kind, {{110, 200}}});
    const auto [least, greatest] = std::ranges::minmax(found.maps.at("E").values<double>());
    EXPECT_THAT(least, testing::AllOf(testing::Ge(110 - 1e-9), testing::Lt(115)));
    EXPECT_THAT(greatest, testing::AllOf(testing::Le(200 + 1e-9), testing::Gt(190)));
  }
}

TEST(Maps, AreRelativeIfOnlyDisplacementsAreKnown) {
  Twin twin(Physics::elasticity, {14, 11});
  twin.problem.loads.clear();
  twin.problem.fixes.push_back({.on = "xmax", .ux = as_measured, .uy = as_measured});
  const Identified found = twin.fit({.field = twin.exact});
  EXPECT_FALSE(found.scale_determined || found.maps.contains("E"));
  const NdArray& relative = found.maps.at("E_relative");
  EXPECT_LT(distance(relative, twin.truth, 100 / relative[0]), 2e-3);
}

TEST(Maps, FindAHeatSourceWithinOneMaterialBesideAVoid) {
  Problem problem = pulled(Physics::heat, {12, 9},
                           {{.conductivity = 2}, {.where = "x > 9 && y > 6", .is_void = true}});
  problem.loads = {{.source = "x > 3 && x < 7 && y < 4 ? 5 : 0"}};
  const NdArray exact = exact_field(problem);
  problem.loads[0].source = 0;
  const NdArray found =
      fit_to(problem, {{"load[0].source", field}}, {.field = exact}).maps.at("load0_source");
  EXPECT_NEAR(found[2 * 12 + 5], 5, 0.01);
  EXPECT_NEAR(found[7 * 12 + 5], 0, 0.01);
  EXPECT_TRUE(std::isnan(found[8 * 12 + 11]));
}

TEST(Maps, FromASavedNetworkStartWhereTheLastFitEnded) {
  const Twin twin(Physics::elasticity, {20, 16});
  const Measured measured{.field = with_noise(twin.exact, 1e-3, 1), .noise = 1e-3};
  const Identified first = twin.fit(measured, {.iterations = 300}, {{}, Unknown::Kind::network});
  EXPECT_LT(twin.error_of(first), 0.2);
  const Identified second = twin.fit(measured, {.iterations = 1},
                                     {{}, Unknown::Kind::network, {}, first.unknowns[0].network});
  EXPECT_NEAR(second.history[0] / first.misfit, 1, 1e-3);
  const Twin solid(Physics::elasticity, {3, 3, 3});
  EXPECT_THAT(
      [&] {
        solid.fit({.field = solid.exact}, {},
                  {{}, Unknown::Kind::network, {}, first.unknowns[0].network});
      },
      throws("on a 3D grid"));
}

TEST(Maps, HaveTheMisfitsGradient) {
  Twin twin(Physics::neo_hookean, {7, 5});
  const auto at = [&](double change) {
    twin.problem.materials[0].E =
        "150 + 3 * x + (x > 2 && x < 3 && y < 1 ? " + std::to_string(change) + " : 0)";
    return misfit_gradient(twin.problem, {{"material[0].E", field}},
                           {{.measured = {.field = twin.exact, .noise = 0.5}}}, Device::cpu(),
                           {.solver = {.tolerance = 1e-11}});
  };
  const double difference = (at(0.01).misfit - at(-0.01).misfit) / 0.02;
  EXPECT_NEAR(at(0).maps.at("gradient_E")[2], difference, 1e-6 * std::abs(difference));
}

TEST(Maps, EndWithTheSameBitsHoweverOftenTheFitIsStopped) {
  const Twin twin(Physics::elasticity, {12, 9});
  const Measured measured{.field = with_noise(twin.exact, 1e-3, 1)};
  const Identified unbroken = twin.fit(measured);
  const ScratchFolder folder;
  struct Stop {};
  int calls = 0;
  FitOptions options{.checkpoint = folder / "state", .progress = [&](int, double) {
                       if (++calls % 17 == 2) throw Stop{};
                     }};
  std::optional<Identified> resumed;
  int stops = 0;
  while (!resumed) {
    try {
      resumed = twin.fit(measured, options);
    } catch (const Stop&) {
      ++stops;
    }
  }
  EXPECT_GT(stops, 5);
  EXPECT_EQ(resumed->history, unbroken.history);
  EXPECT_EQ(distance(resumed->maps.at("E"), unbroken.maps.at("E")), 0);

  options.progress = {};
  EXPECT_THAT(twin.fit({.field = with_noise(twin.exact, 1e-3, 2)}, options).notes,
              has_note("of another fit"));
  EXPECT_TRUE(std::filesystem::exists(folder / "state.~1~"));
}

}  // namespace
}  // namespace fieldgrad
