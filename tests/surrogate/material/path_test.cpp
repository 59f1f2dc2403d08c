#include <cmath>

#include "tests/surrogate/material/samples.hpp"

namespace fieldgrad::material {
namespace {

// A bar with linear hardening, whose modulus is E in tension, and 3 G in shear for the von Mises
// stress and its strain.
struct Bar {
  double modulus;
  Plasticity law;
  double plastic = 0, total = 0;

  double stress_at(double strain) {
    const double relative = modulus * (strain - plastic) - law.kinematic_hardening * plastic;
    const double flow =
        std::max(0.0, std::abs(relative) - law.yield_stress - law.hardening * total) /
        (modulus + law.hardening + law.kinematic_hardening);
    total += flow;
    plastic += std::copysign(flow, relative);
    return modulus * (strain - plastic);
  }
};

const Plasticity soft{.yield_stress = 1, .hardening = 20, .kinematic_hardening = 30};
const Plasticity hard{.yield_stress = 1.5, .hardening = 100};
const PhasePair metals{{{{.E = 1000, .nu = 0.3}, {.E = 2500, .nu = 0.2}}}, {soft, hard}};

std::vector<PathLeg> cycle(const std::string& component) {
  return {{.strain = {{component, 0.02}}, .steps = 7},
          {.strain = {{component, -0.03}}, .steps = 11}};
}

MaterialNetwork trained_layers(const Scope& scope) {
  return train_material_network(layers(scope), Device::cpu(), {.samples = 8, .test_samples = 1})
      .network;
}

TEST(MaterialPath, LayersShearedAcrossAreTwoBarsInSeries) {
  for (const Scope& scope : {scope_in(3), scope_in(2), scope_in(2, Plane::stress)}) {
    const int size = triangle(scope.dimension), shear = scope.dimension == 2 ? 2 : 4;
    const StressPath path = trained_layers(scope).follow(metals, cycle(shear == 2 ? "xy" : "xz"));
    Bar first{1.5 * 1000 / 1.3, soft}, second{1.5 * 2500 / 1.2, hard};
    for (Index step = 1; step <= 18; ++step) {
      const double mean = path.strain[step * size + shear] / std::sqrt(3.0);
      double low = -1, high = 1;
      for (int n = 0; n < 70; ++n) {
        const double own = (low + high) / 2;
        (Bar(first).stress_at(own) < Bar(second).stress_at((mean - 0.3 * own) / 0.7) ? low : high) =
            own;
      }
      second.stress_at((mean - 0.3 * low) / 0.7);
      EXPECT_NEAR(path.stress[step * size + shear], first.stress_at(low) / std::sqrt(3.0), 1e-10);
      EXPECT_NEAR(path.plastic_strain[2 * step], first.total, 1e-12);
      EXPECT_NEAR(path.plastic_strain[2 * step + 1], second.total, 1e-12);
    }
    EXPECT_GT(std::min(first.total, second.total), 0.01);
  }
}

TEST(MaterialPath, LayersInPlaneStressPulledAlongAreTwoBarsInParallel) {
  const StressPath path = trained_layers(scope_in(2, Plane::stress)).follow(metals, cycle("xx"));
  Bar first{1000, soft}, second{2500, hard};
  for (Index step = 1; step <= 18; ++step) {
    const double strain = path.strain[3 * step];
    EXPECT_NEAR(path.stress[3 * step],
                0.3 * first.stress_at(strain) + 0.7 * second.stress_at(strain), 1e-10);
    EXPECT_NEAR(path.stress[3 * step + 1], 0, 1e-10);
  }
}

// Each layer has the stress (s, s, p), and so the von Mises stress |s - p|, with 0.3 s1 + 0.7 s2 =
// 0.
TEST(MaterialPath, LayersPulledAcrossHoldEachOthersSides) {
  const std::vector<PathLeg> legs{{.stress = {{"zz", 3}}, .steps = 6},
                                  {.stress = {{"zz", -5}}, .steps = 8}};
  const StressPath path = trained_layers(scope_in(3)).follow(metals, legs);
  struct Layer {
    double young, nu;
    Bar bar;

    // For the strain along the layer. Flow along z is -2 times that along x.
    double side_stress(double strain, double p) {
      return p - bar.stress_at(2 * (p * (1 - 2 * nu) / young - strain));
    }
  };
  Layer first{1000, 0.3, {1000 / 1.4, soft}}, second{2500, 0.2, {2500 / 1.6, hard}};
  for (Index step = 1; step <= 14; ++step) {
    const double p = path.stress[6 * step + 2], strain = path.strain[6 * step];
    const std::array sides{first.side_stress(strain, p), second.side_stress(strain, p)};
    EXPECT_NEAR(0.3 * sides[0] + 0.7 * sides[1], 0, 1e-10);
    EXPECT_NEAR(path.strain[6 * step + 2],
                0.3 * ((p - 0.6 * sides[0]) / 1000 + first.bar.plastic) +
                    0.7 * ((p - 0.4 * sides[1]) / 2500 + second.bar.plastic),
                1e-12);
  }
  EXPECT_NEAR(path.stress[6 * 14 + 2], -5, 1e-10);
  EXPECT_GT(std::min(first.bar.total, second.bar.total), 0.005);
}

// The stresses are those of `full_field` in bench/material_network.py, a Fourier solver, on the
// same cells. A tree that has learnt the voxels' locking is far stiffer.
TEST(MaterialPath, AMetalAroundASphereFollowsTheFullField) {
  const Problem sphere{
      .grid = {{13, 13, 13}, {1.0 / 13}},
      .materials = {{}, {.where = "(x - 0.5)^2 + (y - 0.5)^2 + (z - 0.5)^2 < 0.152"}}};
  const PhasePair phases{{{{.E = 70e3, .nu = 0.33}, {.E = 380e3, .nu = 0.22}}},
                         {Plasticity{.yield_stress = 100, .hardening = 2000}}};
  const auto trained = train_material_network(sphere, Device::cpu({.threads = 1}),
                                              {.samples = 48, .test_samples = 1, .depth = 7});
  const StressPath path = trained.network.follow(phases, {{.strain = {{"xx", 0.01}}, .steps = 5}});
  const std::array exact{121.2, 135.4, 147.8, 159.7, 171.4};
  for (Index step = 1; step <= 5; ++step)
    EXPECT_NEAR(path.stress[6 * step], exact.at(step - 1), 0.05 * exact.back());
}

TEST(MaterialPath, AnyTreeOfOneMetalIsThatMetal) {
  const Plasticity voce{.yield_stress = 1, .hardening = 5, .saturation = 2, .saturation_rate = 150};
  const MaterialNetwork network({scope_in(3), random_tree(scope_in(3), 40)});
  const Material metal{.E = 1000, .nu = 0.3};
  const StressPath path =
      network.follow({{metal, metal}, {voce, voce}}, {{.strain = {{"yy", 0.02}}, .steps = 4}});
  const double stress = path.stress[4 * 6 + 1], flow = 0.02 - stress / 1000;
  EXPECT_NEAR(stress, 1 + 5 * flow + 2 * (1 - std::exp(-150 * flow)), 1e-10);
  EXPECT_NEAR(path.strain[4 * 6], -0.3 * stress / 1000 - flow / 2, 1e-12);
}

TEST(MaterialPath, ElasticLeavesGiveTheTreesStiffness) {
  const MaterialNetwork network({scope_in(3), random_tree(scope_in(3), 40)});
  const PhasePair elastic{metals.materials};
  const StressPath path =
      network.follow(elastic, {{.strain = {{"xx", 0.01}}, .stress = {{"yz", 2}}, .steps = 1}});
  const Matrix stiffness = network.stiffness(elastic);
  for (int i = 0; i < 6; ++i) {
    double stress = 0;
    for (int j = 0; j < 6; ++j) stress += stiffness[i][j] * path.strain[6 + j];
    EXPECT_NEAR(path.stress[6 + i], stress, 1e-11);
  }
  EXPECT_NEAR(path.stress[6 + 3], 2, 1e-11);
}

TEST(MaterialPath, ConvergesInLargeStepsWithoutHardeningAndWithVoids) {
  const Plasticity perfect{.yield_stress = 1};
  for (Scope scope : {scope_in(3), scope_in(2), scope_in(2, Plane::stress)}) {
    for (const bool porous : {false, true}) {
      PhasePair phases{metals.materials, {perfect, perfect}};
      if (porous) {
        scope.void_phase = 1;
        phases = {{metals.materials[0], {.is_void = true}}, {perfect}};
      }
      std::vector<PathLeg> legs = cycle("xx");
      legs.push_back({.steps = 1});
      const StressPath path =
          MaterialNetwork({scope, random_tree(scope, 100)}).follow(phases, legs);
      const Index size = triangle(scope.dimension);
      // No more than the solid bears, and at the end nothing.
      EXPECT_LE(path.stress[7 * size], 2 / std::sqrt(3.0) + 1e-6);
      EXPECT_GT(path.stress[7 * size], 0.1);
      for (int m = 0; m < size; ++m) EXPECT_NEAR(path.stress[19 * size + m], 0, 1e-8);
    }
  }
}

TEST(MaterialPath, RefusesBadPathsAndStressesThatCannotBeBorne) {
  const MaterialNetwork network({scope_in(2), layered_tree(2, 1, 0.3)});
  const auto refused = [&](const PhasePair& phases, const PathLeg& leg, const std::string& words) {
    expect_refusal([&] { network.follow(phases, {leg}); }, words);
  };
  refused(metals, {.strain = {{"zz", 0.1}}}, "none of xx, yy, xy");
  refused(metals, {.strain = {{"xx", 0.1}}, .stress = {{"xx", 1}}}, "keep one");
  refused(metals, {.strain = {{"xx", 2}}}, "no small strain");
  refused(metals, {.steps = 0}, "steps is 0");
  refused({metals.materials, {Plasticity{1, -1}}}, {}, "hardening is -1");
  expect_refusal<ConvergenceError>(
      [&] {
        network.follow({metals.materials, {Plasticity{1}}}, {{.stress = {{"xy", 1}}, .steps = 10}});
      },
      "step 6 finds no equilibrium");
}

}  // namespace
}  // namespace fieldgrad::material
