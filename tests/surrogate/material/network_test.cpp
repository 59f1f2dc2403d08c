#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/fenn/homogenize.hpp"
#include "io/model_file.hpp"
#include "surrogate/material/descent.hpp"
#include "surrogate/material/growth.hpp"
#include "surrogate/material/unlocked.hpp"
#include "tests/scratch_folder.hpp"
#include "tests/surrogate/material/samples.hpp"

namespace fieldgrad::material {
namespace {

const PhasePair glass_and_resin{{{{.E = 10, .nu = 0.2}, {.E = 1, .nu = 0.35}}}};

std::vector<Sample> samples_of(const Scope& scope, const Tree& tree, int count) {
  std::vector<Sample> samples;
  for (int n = 0; n < count; ++n) {
    const Pair pair = random_pair(scope, 7, n);
    samples.push_back({pair, stiffness_of(tree, pair)});
  }
  return samples;
}

Problem disc(bool hollow = false) {
  return {.plane = Plane::strain,
          .grid = {{24, 24}, {1.0 / 24}},
          .materials = {{}, {.where = "(x - 0.5)^2 + (y - 0.5)^2 < 0.1", .is_void = hollow}}};
}

double error_against_homogenize(const MaterialNetwork& network, Problem problem,
                                const PhasePair& phases) {
  for (int p = 0; p < phase_count; ++p) {
    const std::string where = problem.materials[p].where;
    (problem.materials[p] = phases.materials.at(p)).where = where;
  }
  return errors_of(Stiffness::of(network.stiffness(phases)),
                   Stiffness::of(homogenize(problem, Device::cpu()).effective))[1];
}

TEST(MaterialNetwork, RecoversBackusLaminateFromItsImage) {
  const auto trained = train_material_network(layers(scope_in(3)), Device::cpu(),
                                              {.samples = 16, .test_samples = 4});
  EXPECT_EQ(trained.network.parts().shape()[0], 1);
  const auto mean = [](const auto& of) {
    const auto at = [&](double e, double nu) {
      return of(e * nu / (1 + nu) / (1 - 2 * nu), e / (2 + 2 * nu));
    };
    return 0.3 * at(10, 0.2) + 0.7 * at(1, 0.35);
  };
  const double across = 1 / mean([](double l, double m) { return 1 / (l + 2 * m); });
  const double ratio = mean([](double l, double m) { return l / (l + 2 * m); });
  const double along = mean([](double l, double m) { return 4 * m * (l + m) / (l + 2 * m); });
  const Matrix found = trained.network.stiffness(glass_and_resin);
  EXPECT_NEAR(found[2][2], across, 1e-13);
  EXPECT_NEAR(found[0][2], across * ratio, 1e-13);
  EXPECT_NEAR(found[0][0], along + across * ratio * ratio, 1e-13);
  EXPECT_NEAR(found[3][3], 1 / mean([](double, double m) { return 1 / m; }), 1e-13);
  EXPECT_NEAR(found[5][5], mean([](double, double m) { return m; }), 1e-13);

  PhasePair turned = glass_and_resin;
  turned.materials[0] = {.orthotropic = Orthotropic{40, 8, 7, 0.3, 0.3, 0.4, 4, 3, 2},
                         .orientation = {.euler = {20, 50, 70}}};
  EXPECT_LT(error_against_homogenize(trained.network, layers(scope_in(3)), turned), 1e-6);
}

TEST(MaterialNetwork, TakesNoLockingOffLayers) {
  for (const Scope& scope : {scope_in(3), scope_in(2), scope_in(2, Plane::stress)}) {
    const Pair pair = random_pair(scope, 7, 0);
    const Stiffness found =
        unlocked_stiffness(with_phases(layers(scope), pair), Device::cpu(), {.tolerance = 1e-10});
    const Tree laminate = layered_tree(scope.dimension, scope.dimension - 1, 0.3);
    EXPECT_LT(errors_of(found, stiffness_of(laminate, pair))[1], 1e-5);  // Strains are in float.
  }
}

TEST(MaterialNetwork, DescentFindsATiltedLaminateToRounding) {
  const Tree tilted{3, {{{0, 1}, 0.3, {0.48, 0.6, 0.64}}}};
  const Targets targets(samples_of(scope_in(3), tilted, 11));
  const Device host = Device::cpu();
  Descent descent(host, targets, 0.3, layered_tree(3, 2, 0.5));
  for (int n = 0; n < 100 && descent.step();) ++n;
  for (int d = 0; d < 3; ++d)
    EXPECT_NEAR(descent.tree().laminates[0].normal[d], tilted.laminates[0].normal[d], 1e-10);
}

TEST(MaterialNetwork, GradientsMatchDifferencesAtEveryVectorWidth) {
  for (const int dimension : {2, 3}) {
    for (const int bytes : {16, 32, 64}) {
      const Device device = Device::cpu({.vector_bytes = bytes});
      const Scope scope = scope_in(dimension);
      const Tree tree = random_tree(scope, 30);
      const MaterialNetwork network({scope, tree});
      const Index size = triangle(dimension), count = 19;
      const std::vector<Sample> samples = samples_of(scope, tree, count);
      std::vector<double> entries, expected;
      for (const Sample& sample : samples) {
        for (int n = 0; n < 2 * size * size; ++n)
          entries.push_back(sample.phases.at(n / size / size)(n / size % size, n % size));
        for (int n = 0; n < size * size; ++n)
          expected.push_back(sample.effective(n / size, n % size));
      }
      const std::vector<Var> point{Tensor::from(device, network.weights()) * 0.9,
                                   Tensor::from(device, entries).reshaped({count, 2, size, size})};
      EXPECT_THAT(network(Tensor::from(device, network.weights()), point[1]).value().to_vector(),
                  testing::Pointwise(testing::DoubleNear(1e-10), expected));

      const Tensor seed = Tensor::random(device, {count, size, size}, 3);
      Tape tape;
      const std::vector inputs{tape.variable(point[0].value()), tape.variable(point[1].value())};
      const auto gradients = tape.gradients(dot(seed, network(inputs[0], inputs[1])), inputs);
      for (int n = 0; n < 2; ++n) {
        const Var direction = point[n] * Tensor::random(device, point[n].shape(), 4);
        const auto at = [&](double step) {
          std::vector<Var> near = point;
          near[n] = near[n] + step * direction;
          return dot(seed, network(near[0], near[1])).item();
        };
        const double slope = (at(1e-6) - at(-1e-6)) / 2e-6;
        EXPECT_NEAR(dot(gradients[n], direction).item(), slope, 1e-6 * std::abs(slope));
      }
    }
  }
}

TEST(MaterialNetwork, MeetsOnePercentOnUnseenPairsByDefault) {
  const auto trained = train_material_network(disc(), Device::cpu());
  EXPECT_LT(trained.test.mean_norm, 0.01);
  EXPECT_LT(error_against_homogenize(trained.network, disc(), glass_and_resin), 0.01);
  // Weighing each phase's stiffness by its share is exact as the contrast goes to one.
  const PhasePair alike{{{{.E = 1, .nu = 0}, {.E = 1 + 1e-6, .nu = 0}}}};
  EXPECT_NEAR((trained.network.stiffness(alike)[0][0] - 1) / 1e-6,
              check_material_network(disc(), Device::cpu())[1], 1e-5);
}

TEST(MaterialNetwork, LearnsAPorousSolid) {
  const auto trained =
      train_material_network(disc(true), Device::cpu(), {.samples = 96, .depth = 7});
  EXPECT_LT(trained.test.mean_norm, 0.01);
  const PhasePair porous{{{{.E = 7e10, .nu = 0.3}, {.is_void = true}}}};
  EXPECT_LT(error_against_homogenize(trained.network, disc(true), porous), 0.01);
  expect_refusal([&] { trained.network.stiffness(glass_and_resin); }, "trained with a void");
}

TEST(MaterialNetwork, DependsOnItsSeedButNotOnThreadsOrTestPairs) {
  const auto weights = [](int threads, std::uint64_t seed, int tests) {
    const Device device = Device::cpu({.threads = threads});
    const MaterialNetworkOptions options{
        .samples = 40, .test_samples = tests, .iterations = 50, .seed = seed};
    return Tensor::from(device, train_material_network(disc(), device, options).network.weights())
        .to_vector();
  };
  const std::vector<double> first = weights(1, 5, 1);
  EXPECT_EQ(first, weights(3, 5, 4));
  EXPECT_NE(first, weights(1, 6, 1));
}

TEST(MaterialNetwork, KeepsTheBestTreeIfTheTrainingDiverges) {
  const Scope scope = scope_in(2);
  const std::vector<Sample> good = samples_of(scope, {2, {{{0, 1}, 0.4, {0.28, 0.96}}}}, 8);
  std::vector<Sample> bad = good;
  bad[3].phases[0].entries[0] = NAN;
  const Growth growth = grow_tree(Device::cpu(), scope, 0.4, true, bad, good, {});
  EXPECT_THAT(growth.failure, testing::HasSubstr("diverged"));
  EXPECT_EQ(growth.tree.laminates.at(0).normal[1], 1);
}

TEST(MaterialNetwork, RefusesWhatItCannotLearn) {
  const auto refused = [](const Problem& problem, const std::string& words) {
    expect_refusal([&] { train_material_network(problem, Device::cpu()); }, words);
  };
  Problem problem = layers(scope_in(3));
  problem.materials[1].is_void = true;
  refused(problem, "does not resist every strain");
  problem.materials[1] = {};
  refused(problem, "fills no cell");
  problem.materials.emplace_back();
  refused(problem, "there are 3");
  expect_refusal([] { check_material_network(disc(), Device::cpu(), {.depth = 11}); },
                 "depth is 11");
  expect_refusal<ConvergenceError>(
      [] { train_material_network(disc(), Device::cpu(), {.solver = {.iterations = 1}}); },
      "sample 0, whose contrast is");
}

TEST(MaterialNetwork, RefusesPhasesOutsideItsRangeUnlessAsked) {
  const MaterialNetwork network({scope_in(3), layered_tree(3, 2, 0.5)});
  PhasePair phases{{{{.E = 1, .nu = 0}, {.E = 100, .nu = 0}}}};
  EXPECT_NEAR(network.stiffness(phases)[0][0], 50.5, 1e-12);
  phases.materials[1].E = 101;
  expect_refusal([&] { network.stiffness(phases); }, "101 times as stiff");
  phases.extrapolate = true;
  EXPECT_NEAR(network.stiffness(phases)[0][0], 51, 1e-12);
  expect_refusal([&] { network.stiffness({{{{.E = 1, .nu = 0.499}, {.E = 1, .nu = 0}}}}); },
                 "resists one strain");
}

TEST(MaterialNetwork, LoadsWhatItSavedAndNothingMalformed) {
  const ScratchFolder folder;
  const auto file = folder / "model.safetensors";
  const Scope scope = scope_in(2, Plane::stress);
  const MaterialNetwork network({scope, random_tree(scope, 30), random_tree(scope, 20)});
  network.save(file);
  const auto stress = [](const MaterialNetwork& own) {
    return own
        .follow({glass_and_resin.materials, {Plasticity{0.01}}},
                {{.strain = {{"xx", 0.1}}, .steps = 1}})
        .stress[3];
  };
  EXPECT_EQ(stress(MaterialNetwork::load(file)), stress(network));
  EXPECT_NE(stress(MaterialNetwork({scope, random_tree(scope, 30)})), stress(network));
  EXPECT_EQ(MaterialNetwork::load(file).stiffness(glass_and_resin),
            network.stiffness(glass_and_resin));

  const auto refused = [&](const std::function<void(Archive&)>& change, const std::string& words) {
    const ModelKind kind{"material-network", 1};
    Archive archive = read_model(file, kind);
    change(archive);
    write_model(folder / "changed", kind, archive);
    expect_refusal([&] { MaterialNetwork::load(folder / "changed"); }, words);
  };
  refused([](Archive& own) { own.arrays["parts"].values<std::int32_t>()[0] = 2; }, "\"parts\"");
  refused([](Archive& own) { own.arrays["weights"].values<double>()[0] = 1.5; }, "\"weights\"");
  refused([](Archive& own) { own.metadata["plane"] = "none"; }, "\"weights\"");
  refused([](Archive& own) { own.arrays.erase("parts"); }, "\"parts\"");
}

}  // namespace
}  // namespace fieldgrad::material
