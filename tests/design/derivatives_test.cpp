#include "design/density_map.hpp"
#include "design/structure.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "tests/design/samples.hpp"
#include "tests/devices.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(Designs);

// Central differences of this step leave about its square.
constexpr double step = 1e-4;

Tensor between(const Device& device, Index size, double low, double high, int seed) {
  return affine(Tensor::random(device, {size}, seed), (high - low) / 2, (high + low) / 2).value();
}

void expect_slope(const std::function<double(const Tensor&)>& value, const Tensor& at,
                  const Tensor& gradient) {
  const Var direction = Tensor::random(at.device(), at.shape(), 7);
  const double difference =
      (value((at + step * direction).value()) - value((at - step * direction).value())) /
      (2 * step);
  EXPECT_NEAR(dot(gradient, direction).item(), difference, 1e-5 * std::abs(difference));
}

void expect_right_derivative(const Problem& problem, const Device& device) {
  const DesignModel model(problem, device, {});
  const auto structure = make_voxel_structure(model, device);
  const auto respond = [&](const Tensor& factors) {
    structure->set_factors(factors);
    return structure->compliance(0, {}, {{.tolerance = 1e-13}});
  };
  const Tensor factors = between(device, std::ssize(model.free), 0.1, 0.9, 1);
  expect_slope([&](const Tensor& at) { return respond(at).value; }, factors,
               respond(factors).derivative);
}

TEST_P(Designs, ComplianceOfASolidHasItsDerivative) {
  expect_right_derivative(end_loaded({7, 4, 3}), device());

  Problem mixed = end_loaded({9, 5});
  mixed.materials.push_back({.where = "x > 4", .E = 5, .nu = 0.1});
  mixed.materials.push_back({.where = "x < 2 && y > 4", .is_void = true});
  expect_right_derivative(mixed, device());
  mixed.materials.push_back({.where = "y < 2",
                             .orthotropic = {{.E1 = 9, .E2 = 2, .nu12 = 0.3, .G12 = 1}},
                             .orientation = {.euler = {30, 0, 0}}});
  expect_right_derivative(mixed, device());
}

TEST_P(Designs, ComplianceOfACooledConductorHasItsDerivative) {
  Problem problem = heated({9, 5});
  problem.loads.push_back({.on = "ymax", .convection = {{.coefficient = 0.5, .ambient = 20}}});
  expect_right_derivative(problem, device());
}

TEST_P(Designs, DensityHasItsDerivative) {
  const DesignModel model(end_loaded({37, 5, 3}), device(),
                          {.filter_radius = 2.3, .solid = "x < 2", .empty = "x > 30 && y > 3"});
  const DensityMap map(model, device());
  const Tensor variables = between(device(), map.free().size(), 0, 1, 1);
  const Tensor weights = between(device(), map.free().size(), -1, 1, 2);
  for (const double steepness : {0, 4}) {
    expect_slope([&](const Tensor& at) { return dot(map(at, steepness).density, weights).item(); },
                 variables, map.pull_back(map(variables, steepness), weights));
  }
}

TEST_P(Designs, FilterIsAConeThatKeepsConstants) {
  const Extents cells{35, 9};
  const Tensor ones = Tensor::full(device(), {cells.count()}, 1);
  const ConeFilter filter(cells, {2, 1.5, 1}, ones);
  EXPECT_THAT(filter(ones).value().to_vector(), testing::Each(testing::DoubleNear(1, 1e-14)));
  std::vector<double> spike(cells.count());
  const Index middle = cells.at(31, 4, 0);
  spike[middle] = 1;
  const std::vector<double> cone = filter(Tensor::from(device(), spike)).value().to_vector();
  EXPECT_NEAR(cone[middle + 1], cone[middle] / 2, 1e-14);
  EXPECT_NEAR(cone[middle - cells.x], cone[middle] / 3, 1e-14);
  EXPECT_EQ(cone[middle + 2], 0);
}

TEST_P(Designs, TakeTheSameStepsOnEachDevice) {
  const auto steps = [](const Device& on) {
    return optimize(end_loaded({14, 6, 5}), on, {.iterations = 3, .tolerance = 1e-6}).history;
  };
  const std::vector<double> expected = steps(Device::cpu());
  // Each step's fields have three digits.
  EXPECT_THAT(steps(device()),
              testing::Pointwise(testing::DoubleNear(1e-3 * expected.back()), expected));
}

}  // namespace
}  // namespace fieldgrad
