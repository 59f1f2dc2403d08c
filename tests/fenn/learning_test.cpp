#include "tests/autodiff/derivatives.hpp"
#include "tests/fenn/samples.hpp"

namespace fieldgrad {
namespace {

Problem held_all_round(Physics physics, const std::vector<Index>& cells,
                       std::vector<Material> materials) {
  Fix fix{.on = {"xmin", "xmax", "ymin", "ymax"}};
  if (cells.size() == 3) fix.on.sides.insert(fix.on.sides.end(), {"zmin", "zmax"});
  if (physics == Physics::heat) fix.temperature = 0;
  if (physics != Physics::heat) fix.ux = fix.uy = 0;
  return {.physics = physics,
          .plane = Plane::stress,
          .grid = {.cells = cells},
          .materials = std::move(materials),
          .fixes = {fix}};
}

LoadPair pair_of(const Problem& problem, const Device& device, int seed) {
  VoxelNetwork network(problem, device, {.tolerance = 1e-12});
  const Var load = Tensor::random(device, network.nodal_shape(), seed) * network.free_values();
  return {load.value(), network.solve({{nodal_loads_key, load}}).nodal_values().value()};
}

TEST(FeaNet, LearnsTheTextbookFilterOfConduction) {
  const Device device = Device::cpu();
  const Problem small = held_all_round(Physics::heat, {12, 12}, {{.conductivity = 3}});
  EXPECT_THAT(learn_filter({pair_of(small, device, 1)}).to_vector(),
              near({-1, -1, -1, -1, 8, -1, -1, -1, -1}, 1e-9));
  EXPECT_THAT(
      [&] {
        learn_filter({pair_of(held_all_round(Physics::heat, {3, 3}, small.materials), device, 1)});
      },
      throws("do not determine"));
}

TEST(FeaNet, PredictsALargeVolumeFromASmallOne) {
  const Device device = Device::cpu();
  const std::vector<Material> crystal{
      {.conductivity_tensor = {{3, 1, 0}, {1, 2, 0.5}, {0, 0.5, 4}}}};
  const Tensor filter =
      learn_filter({pair_of(held_all_round(Physics::heat, {6, 6, 6}, crystal), device, 1)});
  const LoadPair test = pair_of(held_all_round(Physics::heat, {20, 15, 11}, crystal), device, 2);
  EXPECT_LT(norm(respond(filter, test.load) - Var(test.response)), 1e-8 * norm(test.response));
}

TEST(FeaNet, LearnsPhasesThatDifferInPoissonsRatioAlone) {
  const Device device = Device::cpu();
  Problem problem = held_all_round(Physics::elasticity, {12, 12},
                                   {{.E = 2, .nu = 0.1}, {.label = {1}, .E = 2, .nu = 0.4}});
  problem.image = random_labels({12, 12}, 0.4, 1);
  const std::vector pairs{pair_of(problem, device, 1), pair_of(problem, device, 2)};
  const NdArray truth = std::exchange(problem.image, {});
  problem.materials[1].label = {};
  EXPECT_LT(distance(learn_phases(problem, pairs).to_host(), truth), 1e-6);
}

}  // namespace
}  // namespace fieldgrad
