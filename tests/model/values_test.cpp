// Expressions, arrays and selections, judged by the nodal loads and supports that they give.
#include "model/voxel_model.hpp"
#include "tests/fenn/samples.hpp"

namespace fieldgrad {
namespace {

// The box [0, 1] x [0, 0.6] x [0, 0.4].
VoxelModel model_with(const Load& load, const Fix& fix = clamp("xmin")) {
  const Problem problem{.grid = {{10, 3, 2}, {0.1, 0.2, 0.2}},
                        .materials = {{.E = 1, .nu = 0}},
                        .fixes = {fix},
                        .loads = {load}};
  return {problem, Geometry(problem), true, Device::cpu()};
}

NdArray filled(const Shape& shape, double value) {
  NdArray array(shape, Type::float64);
  std::ranges::fill(array.values<double>(), value);
  return array;
}

TEST(Loads, IntegrateExpressionsExactly) {
  EXPECT_THAT(model_with({.on = "xmax", .traction = {"y^2 * z", "x", 0}}).applied_load,
              near({0.072 * 0.08, 0.24, 0}, 1e-13));
  EXPECT_THAT(model_with({.body = {"x^3", "x < 0.3 ? 1 : 0", "y * z"}}).applied_load,
              near({0.06, 0.072, 0.18 * 0.08}, 1e-13));
  EXPECT_THAT(model_with({.on = {"ymin", "zmax"}, .pressure = "x"}).applied_load,
              near({0, 0.2, -0.3}, 1e-13));
}

TEST(Loads, TakeArraysOnCellsOrNodesOfTheGridOrTheSide) {
  for (const Shape& shape : {Shape{2, 3, 10}, Shape{3, 4, 11}, Shape{2, 3}, Shape{3, 4}}) {
    EXPECT_NEAR(model_with({.on = "xmax", .pressure = filled(shape, 5)}).applied_load[0], -1.2,
                1e-13);
  }
  const NdArray ramp({3, 4}, std::vector<int>{0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3});
  EXPECT_THAT(model_with({.on = "xmax", .pressure = ramp}).loads.sparse.values,
              near(model_with({.on = "xmax", .pressure = "5 * y"}).loads.sparse.values, 1e-13));
  EXPECT_THAT([] { model_with({.body = {filled({10, 3, 2}, 1), 0, 0}}); },
              throws("has shape (10, 3, 2), but body needs (2, 3, 10)"));
}

TEST(Loads, SpreadAForceOverFacesEdgesOrNodes) {
  const auto shares = [](const std::string& condition) {
    return model_with({.on = where(condition), .force = {0, 0, 12}}).loads.sparse.values;
  };
  EXPECT_THAT(shares("x == 1 && y <= 0.2"), near({1.5, 1.5, 3, 3, 1.5, 1.5}, 1e-13));
  EXPECT_THAT(shares("x == 1 && z == 0"), near({2, 4, 4, 2}, 1e-13));
  EXPECT_THAT(shares("(x == 0.3 || x == 0.7) && y == 0.6 && z == 0.4"), near({6, 6}, 1e-13));
  EXPECT_THAT([] { model_with({.on = where("x == 1 && z == 0"), .pressure = 1}); },
              throws("selects no whole face"));
}

TEST(Selections, HoldAtNodesDespiteRounding) {
  // Three times 0.1 is more than 0.3 in floating point.
  EXPECT_EQ(model_with({.body = {0, 0, 0}}, clamp(where("x <= 0.3"))).supports[0].size(), 4U * 12);
}

TEST(Expressions, AreRefusedWhereTheyWouldBeMisread) {
  const auto reading = [](const char* text) {
    return [text] { model_with({.on = "xmax", .pressure = text}); };
  };
  EXPECT_THAT(reading("0.1 < y < 0.3"), throws("chains comparisons"));
  EXPECT_THAT(reading("0,5 * y"), throws("write decimals with a point"));
  EXPECT_THAT(reading("y > 0 and z < 1"), throws("write &&"));
  EXPECT_THAT(reading("y = 2"), throws("compare with =="));
  EXPECT_THAT(reading("y ** 2"), throws("write powers with ^"));
  EXPECT_THAT(reading("2 * t"), throws("cannot be read"));
  EXPECT_THAT(reading("sqrt(y - 1)"), throws("pressure = NaN at (1, "));
  EXPECT_NEAR(model_with({.on = "xmax", .pressure = "-2^2 + log(exp(1)) + (y < 1) * (z >= 0)"})
                  .applied_load[0],
              0.48, 1e-13);
}

TEST(FreeMotions, AreNamedWhenLoadsDriveThem) {
  const Load down{.on = "xmax", .force = {0, 0, -1}};
  EXPECT_THAT([&] { model_with(down, {.on = "xmin", .ux = 0, .uy = 0}); },
              throws("translation along z, which a net force of -1 drives"));
  EXPECT_THAT([&] { model_with(down, clamp(where("x == 0 && z == 0"))); },
              throws("rotation about y, which a net moment of 1 drives"));
  EXPECT_THAT(model_with({.on = "xmax", .force = {0, 1, 0}}, clamp(where("x == 0 && z == 0")))
                  .free_motions.describe(),
              testing::ElementsAre("rotation about y"));
}

TEST(Images, AreCroppedAndSmoothed) {
  NdArray image({9, 10, 11}, Type::uint16);
  std::ranges::fill(image.values<std::uint16_t>(), 0);
  image.values<std::uint16_t>()[(4 * 10 + 5) * 11 + 6] = 1000;
  const NdArray cropped = crop(image, {{6, 9}, {4, 6}, {4, 5}});
  EXPECT_EQ(cropped.shape(), (Shape{1, 2, 3}));
  EXPECT_THAT(cropped.values<std::uint16_t>(), testing::ElementsAre(0, 0, 0, 1000, 0, 0));
  EXPECT_THAT([&] { crop(image, {{0, 12}, {0, 1}, {0, 1}}); }, throws("within [0, 11]"));

  const NdArray blurred = smooth(image, {1, 0, 1});
  EXPECT_NEAR(blurred[(4 * 10 + 5) * 11 + 6], 1000 / (2 * M_PI), 0.01);
  EXPECT_NEAR(blurred[(5 * 10 + 5) * 11 + 4], 1000 / (2 * M_PI) * std::exp(-2.5), 0.01);
  EXPECT_EQ(blurred[(4 * 10 + 6) * 11 + 6], 0);
}

}  // namespace
}  // namespace fieldgrad
