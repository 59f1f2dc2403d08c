#include "inverse/scattered.hpp"
#include "tests/autodiff/derivatives.hpp"
#include "tests/fenn/samples.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(GridFields);

const Grid grid{.cells = {4, 3, 2}, .spacing = {0.5, 1, 2}, .origin = {1, 0, -4}};

TEST_P(GridFields, SamplingIsExactForAMultilinearField) {
  std::vector<double> values;
  for (int n = 0; n < 60; ++n) {
    const int i = n % 5, j = n / 5 % 4, k = n / 20;
    values.push_back((1 + 0.5 * i) * (j + 2) * (2 * k - 4));
  }
  const PointSampler sampler(
      device(), grid, NdArray({3, 3}, std::vector{1.2, 0.4, -1.5, 3., 3., -4., 1.5, 1., -2.}));
  const Tensor field = Tensor::from(device(), values).reshaped(grid.node_shape());
  EXPECT_THAT(sampler(field).value().to_vector(), near({1.2 * 2.4 * -1.5, -60, -9}, 1e-12));
  expect_right_derivatives([&](const std::vector<Var>& x) { return sampler(x[0]); },
                           {random_tensor(device(), {2, 3, 4, 5}, 1)});
  EXPECT_THAT([&] { PointSampler(device(), grid, NdArray({1, 3}, std::vector{0.9, 1., -1.})); },
              throws("point 0 at (0.9, 1, -1) is outside"));
}

TEST_P(GridFields, TotalVariationIsAJumpTimesItsArea) {
  const Var step = broadcast(Tensor::from(device(), {0, 3, 3}).reshaped({3, 1}), grid.cell_shape());
  TotalVariation variation{.grid = grid, .rounding = 1e-9};
  EXPECT_NEAR(variation(step).item(), 8 * 3 * 0.5, 1e-7);
  variation.mask = step.value();
  EXPECT_EQ(variation(step).item(), 0);
  variation.rounding = 0.3;
  for (const double knee : {0., 0.2}) {
    variation.knee = knee;
    expect_right_derivatives([&](const std::vector<Var>& x) { return variation(x[0]); },
                             {random_tensor(device(), grid.cell_shape(), 1)});
  }
}

TEST_P(GridFields, AFitOfAFieldOrANetworkTakesTheSameStepsOnEachDevice) {
  Problem problem{.physics = Physics::heat,
                  .grid = {.cells = {4, 2}},
                  .materials = {{.conductivity = "x < 2 ? 1 : 3"}},
                  .fixes = {{.on = "xmin", .temperature = 0}},
                  .loads = {{.on = "xmax", .flux = 1}}};
  const Experiment experiment{
      .measured = {.field = solve(problem, device()).field(Field::temperature), .noise = 0.01}};
  problem.materials[0].conductivity = 2;
  for (const Unknown::Kind kind : {Unknown::Kind::field, Unknown::Kind::network}) {
    const auto fit_on = [&](const Device& on) {
      return identify(problem, {{"material[0].conductivity", kind}}, {experiment}, on,
                      {.fit = {.iterations = 10}});
    };
    const Identified found = fit_on(device());
    EXPECT_LT(found.misfit, 0.1 * found.history[0]);
    EXPECT_LT(
        distance(found.maps.at("conductivity"), fit_on(Device::cpu()).maps.at("conductivity")),
        1e-3);
  }
}

TEST(ScatteredPoints, ReproduceAQuadraticUpToTheirEdgeAndNoFurther) {
  const auto quadratic = [](const Point& p) { return 1 + p[0] * (2 - p[1]) + 3 * p[1] * p[1]; };
  // Ten times as dense along x, in a plane.
  std::vector<Point> points;
  for (int y = 0; y <= 5; ++y) {
    for (int x = 0; x <= 50; ++x) points.push_back({0.1 * x, 1.0 * y, 7});
  }
  const ScatteredInterpolation cloud(points);
  for (const Point& target : {Point{0, 0.4, 0}, {2.33, 5, 7}, {5, 4.5, 3}, {2.51, 2.5, 7}}) {
    double value = 0;
    for (const auto& [point, share] : cloud.shares_at(target))
      value += share * quadratic(points[point]);
    EXPECT_NEAR(value, quadratic(target), 1e-6) << target[0] << ", " << target[1];
  }
  EXPECT_TRUE(cloud.shares_at({2, 12, 7}).empty());
}

}  // namespace
}  // namespace fieldgrad
