#include "fieldgrad/io/picture.hpp"

#include <numeric>

#include "fieldgrad/model/mesh_shapes.hpp"
#include "io/picture/body.hpp"
#include "io/picture/colour_scale.hpp"
#include "io/picture/facets.hpp"
#include "io/picture/lettering.hpp"
#include "io/picture/ray_cast.hpp"
#include "tests/io/picture_file.hpp"

namespace fieldgrad::picture {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const ColourScale unit_scale({0, 1});

class Picture : public PictureFile {
 protected:
  void draw(const Grid& grid, const Shape& shape, const std::vector<double>& values) const {
    draw_field(path, grid, NdArray(shape, values), "Title", "label");
  }

  void draw(const Mesh& mesh, const std::vector<double>& values) const {
    draw_mesh(path, mesh, NdArray({std::ssize(values)}, values), "Title", "label");
  }
};

TEST_F(Picture, AMapHasYUpwardTrueAspectAndBlankPores) {
  draw({.cells = {2, 2}, .spacing = {2, 1}}, {2, 2}, {0, NAN, NAN, 1});
  const Patch first = find(unit_scale(0));
  const Patch last = find(unit_scale(1));
  EXPECT_LT(first.x.high, last.x.low);
  EXPECT_GT(first.y.low, last.y.high);
  EXPECT_NEAR(first.x.span() / first.y.span(), 2, 0.03);  // The frame takes a pixel.
  EXPECT_EQ(find_coloured().pixels, first.pixels + last.pixels);
}

TEST_F(Picture, NodalValuesAreInterpolated) {
  draw({.cells = {1, 1}}, {2, 2}, {0, 1, 0, 1});
  const Range body = find_coloured().x;
  EXPECT_NEAR(body.fraction(find(unit_scale(0.25)).x.low), 0.25, 0.01);
}

TEST_F(Picture, AVeryThinBodyStaysVisible) {
  draw({.cells = {5000, 1}}, {1, 5000}, std::vector<double>(5000, 3));
  EXPECT_GT(find(unit_scale(0.5)).y.span(), 10);
}

TEST_F(Picture, NoMaterialGivesNoColour) {
  draw({.cells = {1, 1, 2}}, {2, 1, 1}, {NAN, NAN});
  EXPECT_EQ(find_coloured().pixels, 0);
}

TEST_F(Picture, ASolidShowsItsTopInTheColourOfItsHighestLayer) {
  draw({.cells = {1, 1, 2}}, {2, 1, 1}, {0, 1});
  EXPECT_GT(find(unit_scale(1)).pixels, 10000);
  EXPECT_EQ(find(unit_scale(0)).pixels, 0);  // Sides are shaded.
}

TEST_F(Picture, AMeshHasYUpwardTrueAspectAndBlankPores) {
  draw(box_mesh({2, 2}, {4, 2}, Element::quadrilateral), {0, NAN, NAN, 1});
  const Patch first = find(unit_scale(0));
  const Patch last = find(unit_scale(1));
  EXPECT_LT(first.x.high, last.x.low);
  EXPECT_GT(first.y.low, last.y.high);
  EXPECT_NEAR(first.x.span() / first.y.span(), 2, 0.03);
  EXPECT_NEAR(find_coloured().pixels, 2 * first.pixels, 0.03 * 2 * first.pixels);  // The edges.
}

TEST_F(Picture, AQuadrilateralIsBilinear) {
  draw(box_mesh({1, 1}, {1, 1}, Element::quadrilateral), {0, 0, 0, 1});
  // x y = 1/4 passes through the centre.
  const Range body = find_coloured().x;
  const int middle = static_cast<int>(body.low + body.span() / 2);
  EXPECT_NEAR(find(unit_scale(0.25), middle).y.span() / body.span(), 0.5, 0.02);
}

TEST_F(Picture, EdgesFadeOnAFineMesh) {
  const auto share_of_fill = [&](Index cells) {
    draw(box_mesh({cells, cells}, {1, 1}, Element::triangle),
         std::vector<double>(2 * cells * cells, 3));
    return find(unit_scale(0.5)).pixels / (569. * 569);
  };
  EXPECT_NEAR(share_of_fill(10), 0.88, 0.06);
  EXPECT_NEAR(share_of_fill(250), 1, 0.01);
}

TEST_F(Picture, ASolidMeshShowsWhatEmptyCellsUncover) {
  const Mesh mesh = box_mesh({1, 1, 3}, {1, 1, 1}, Element::hexahedron);
  draw(mesh, {0, 1, NAN});
  EXPECT_GT(find(unit_scale(1)).pixels, 10000);
  EXPECT_EQ(find(unit_scale(0)).pixels, 0);  // Sides are shaded.
  EXPECT_EQ(facets_of(mesh, {}).size(), 14);
  EXPECT_EQ(facets_of(box_mesh({2, 3, 4}, {1, 1, 1}, Element::tetrahedron), {}).size(), 104);
}

TEST_F(Picture, ASlenderSolidStaysInItsBox) {
  for (const double width : {0.02, 0.021, 0.022, 0.023}) {
    const Vector lengths{width, width, 1};
    draw_solid({.cells = {1, 1, 1}}, lengths, [&](Canvas&, const Box& box, const Camera& camera) {
      EXPECT_LE(camera.project({width, 0, 0}).y, box.bottom() + 1e-9);
    });
  }
}

TEST_F(Picture, ALineMeshIsACurveOrMarks) {
  Mesh mesh = box_mesh({2}, {2}, Element::segment);
  mesh.blocks.back().corners = {2, 1, 0, 1};
  draw(mesh, {0, 1, 2});
  const std::string drawn = samples::contents_of(path);
  const std::vector<double> x{0, 1, 2};
  draw_curve(path, x, x, "Title", "x", "label");
  EXPECT_TRUE(drawn == samples::contents_of(path));
  draw_mesh(path, mesh, {}, "Title", "");
  EXPECT_NEAR(find(accent, 1000).x.span(), 850, 2);
  EXPECT_TRUE(samples::refuses([&] { draw(mesh, {1}); }, {"(1)", "(2) on cells", "(3) on nodes"}));
}

TEST_F(Picture, ACurveRunsThroughItsPointsAndBreaksAtNan) {
  const std::vector<double> x{0, 1, 2};
  draw_curve(path, x, std::vector<double>{0, 1, 2}, "Title", "x", "y");
  EXPECT_GT(find(accent, 1000).pixels, 500);
  const Patch left_half = find(accent, 537);
  EXPECT_NEAR(left_half.y.low, 365, 4);  // The middle of the frame.
  draw_curve(path, x, std::vector<double>{0, NAN, 2}, "Title", "x", "y");
  EXPECT_NEAR(find(accent, 1000).pixels, 80, 15);  // Two markers.
}

TEST_F(Picture, ConvergenceIsLogarithmicAndBreaksAtZero) {
  draw_convergence(path, {{"a", {1, 10, 100}, {1e-20, 1e-10, 1}}}, "Title", "x", "y", true);
  EXPECT_NEAR(find(accent, 537).y.low, 365, 4);  // The middle of the frame.
  draw_convergence(path, {{"a", {0, 1, 2}, {1, 0, 2}}}, "Title", "x", "y");
  EXPECT_NEAR(find(accent, 1000).pixels, 80, 15);  // Two markers.
  draw_convergence(path, {}, "Title", "x", "y");
  EXPECT_EQ(find_coloured().pixels, 0);
}

TEST_F(Picture, SeveralSeriesHaveALegendAboveTheFrame) {
  draw_convergence(path, {{"a", {}, {}}, {"b", {0}, {1}}}, "Title", "x", "y");
  EXPECT_GT(find(accent).pixels, 20);
  EXPECT_LT(find(accent).y.high, 70);
}

TEST_F(Picture, DotsLieAtTheirPositionsInsideTheOutline) {
  const NdArray positions({4, 2}, std::vector<double>{11, 1, 13, 2, 1e300, 1, 12, 1});
  const Grid grid{.cells = {4, 3}, .origin = {10, 0}};
  draw_points(path, grid, positions, std::vector<double>{0, 1, 0.5, NAN}, "Title", "u");
  EXPECT_NEAR(find(unit_scale(1)).x.low - find(unit_scale(0)).x.low, 690 / 2.0, 1.5);
  EXPECT_NEAR(find(unit_scale(0)).y.low - find(unit_scale(1)).y.low, 690 / 4.0, 1.5);
  EXPECT_EQ(find(unit_scale(0.5)).pixels, 0);
  EXPECT_TRUE(
      samples::refuses([&] { draw_points(path, grid, positions, {}, "", ""); }, {"(4, 2)"}));
  draw_points(path, grid, NdArray({0, 2}, Type::float64), {}, "Title", "u");
  EXPECT_EQ(find_coloured().pixels, 0);
}

TEST_F(Picture, DotsInAVolumeAreSeenAlongTheirLeastSpreadWithLargeValuesInFront) {
  const NdArray positions({3, 3}, std::vector<double>{1, 1, 1, 1, 2, 1, 3, 1, 3});
  draw_points(path, {.cells = {4, 4, 4}}, positions, std::vector{1.0, 0.0, 0.5}, "Title", "u");
  EXPECT_EQ(find(unit_scale(0)).pixels, 0);
  EXPECT_NEAR(find(unit_scale(1)).y.low - find(unit_scale(0.5)).y.low, 570 / 2.0, 1.5);
}

TEST_F(Picture, DirectionalPlotsReachAsFarAsTheValue) {
  const auto ellipse = [](const Vector& d) { return 1 / std::hypot(d[0], 2 * d[1]); };
  draw_directional(path, 2, ellipse, "Title", "E");
  EXPECT_NEAR(find(accent).x.span() / find(accent).y.span(), 2, 0.02);

  draw_directional(path, 3, [](const Vector&) { return 7e10; }, "Title", "E");
  const Patch sphere = find_coloured();
  EXPECT_NEAR(sphere.pixels / std::pow(sphere.x.span() / 2, 2), std::numbers::pi, 0.05);

  draw_directional(path, 3, [](const Vector& d) { return d[0] > 0 ? 0 : NAN; }, "Title", "E");
  EXPECT_EQ(find_coloured().pixels, 0);
}

TEST_F(Picture, RefusesMismatchedInputAndReportsAFullDisk) {
  using samples::refuses;
  EXPECT_TRUE(refuses([&] { draw({.cells = {2, 1}}, {2, 1}, {0, 1}); }, {"(1, 2) on cells"}));
  EXPECT_TRUE(refuses([&] { draw_curve(path, std::vector{1.0}, {}, "", "", ""); }, {"1 values"}));
  EXPECT_TRUE(refuses<ResourceError>([] { draw_curve("/dev/full", {}, {}, "", "", ""); },
                                     {"/dev/full", "No space left"}));
}

TEST(RayCast, FindsALoneCellBehindEmptyBricks) {
  const Grid grid{.cells = {37, 29, 21}};
  const NdArray values(grid.cell_shape(), Type::float64);
  Camera camera(-60 * degree, 24 * degree);
  camera.zoom = 10;
  camera.origin = {200, 500};
  // The outline of a unit cube has the area of its three visible faces, foreshortened.
  const Vector& eye = camera.toward_eye;
  const double area = 100 * (std::abs(eye[0]) + std::abs(eye[1]) + std::abs(eye[2]));

  for (const Cell& cell : {Cell{0, 28, 0}, Cell{8, 15, 7}, Cell{36, 0, 20}}) {
    std::ranges::fill(values.values<double>(), NAN);
    values.values<double>()[(cell[2] * 29 + cell[1]) * 37 + cell[0]] = 0;
    const Point centre = camera.project({cell[0] + 0.5, cell[1] + 0.5, cell[2] + 0.5});
    const Box box{static_cast<int>(centre.x) - 20, static_cast<int>(centre.y) - 20, 40, 40};
    Canvas canvas;
    cast_rays(canvas, box, camera, VoxelField(grid, values), {37, 29, 21}, unit_scale);

    int painted = 0;
    for (int n = 0; n < 40 * 40; ++n) {
      const int x = box.left + n % 40;
      const int y = box.top + n / 40;
      if (same(canvas.pixel(x, y), paper)) continue;
      ++painted;
      EXPECT_LT(length(Point{x + 0.5, y + 0.5} - centre), 5 * std::sqrt(3));
    }
    EXPECT_NEAR(painted, area, 8);  // Pixels on the outline fall either way.
  }
}

TEST(ColourScale, ClipsASingularityButNotASmoothField) {
  std::vector<double> values(1000);
  std::iota(values.begin(), values.end(), 0);
  EXPECT_EQ(ColourScale::without_outliers(values).summary(), "min 0   max 999");

  values[999] = 1e6;
  values[500] = HUGE_VAL;
  const ColourScale scale = ColourScale::without_outliers(values);
  EXPECT_EQ(scale.shown().low, 0);
  EXPECT_NEAR(scale.shown().high, 990, 2);
  EXPECT_THAT(scale.summary(), testing::AllOf(HasSubstr("max 1×10⁶"), HasSubstr("clip")));
}

TEST(ColourScale, KeepsAFewValuesOnAFlatBackground) {
  std::vector<double> values(1000, 0);
  values[3] = 5;
  EXPECT_EQ(ColourScale::without_outliers(values).shown().high, 5);
}

TEST(ColourScale, RoundingErrorIsNotAPattern) {
  const ColourScale scale({1 - 1e-13, 1 + 1e-13});
  EXPECT_TRUE(same(scale(1 - 1e-13), scale(1 + 1e-13)));
  EXPECT_EQ(scale.summary(), "constant 1");
}

TEST(ColourScale, GetsSteadilyLighter) {
  const auto luma = [](Colour c) { return 0.2126 * c.red + 0.7152 * c.green + 0.0722 * c.blue; };
  for (int n = 0; n < 32; ++n) {
    EXPECT_LT(luma(unit_scale(n / 32.0)), luma(unit_scale((n + 1) / 32.0)));
  }
}

TEST(Ticks, AreRoundAndShareOnePowerOfTen) {
  EXPECT_THAT(round_ticks({-0.31, 0.4}, 4).labels, ElementsAre("−0.2", "0.0", "0.2", "0.4"));
  EXPECT_THAT(round_ticks({300, 300.01}, 2).labels, ElementsAre("300.000", "300.005", "300.010"));
  const Ticks small = round_ticks({0, 2.4e-5}, 3);
  EXPECT_THAT(small.labels, ElementsAre("0", "10", "20"));
  EXPECT_THAT(small.multiplier, HasSubstr("×10⁻⁶"));
}

TEST(Ticks, SuitTheNumberOfDecades) {
  EXPECT_THAT(logarithmic_ticks({-25, 5}, 3).labels, ElementsAre("10⁻²⁰", "10⁻¹⁰", "10⁰"));
  EXPECT_THAT(logarithmic_ticks({-0.1, 1.1}, 9).labels,
              ElementsAre("10⁰", "2×10⁰", "5×10⁰", "10¹"));
  const Ticks narrow = logarithmic_ticks({0.25, 0.65}, 6);
  EXPECT_THAT(narrow.labels, ElementsAre("2", "3", "4"));
  EXPECT_DOUBLE_EQ(narrow.values[0], std::log10(2));
}

TEST(Lettering, DecodesUtf8AndShrinksToFit) {
  EXPECT_EQ(text_extent("Ω").x, text_extent("\u2126").x);  // Omega in two bytes, ohm in three.
  EXPECT_LT(text_extent("Ω").x, text_extent("W").x);
  EXPECT_NEAR(text_extent(std::string(500, 'W'), {.room = 300}).x, 300, 1e-9);
}

}  // namespace
}  // namespace fieldgrad::picture
