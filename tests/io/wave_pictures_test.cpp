#include "fieldgrad/io/wave_pictures.hpp"

#include "io/picture/marks.hpp"
#include "io/picture/raster.hpp"
#include "tests/io/picture_file.hpp"

namespace fieldgrad::picture {
namespace {

using Positions = std::vector<std::array<double, 3>>;

const ColourScale rising({0, 1});
const ColourScale diverging = ColourScale::centred(std::vector<double>{-1, 1});

double middle(Range range) { return (range.low + range.high) / 2; }

class WavePicture : public PictureFile {
 protected:
  void gather(Index count, const std::vector<float>& values) const {
    draw_gather(path, NdArray({count, std::ssize(values) / count}, values), 1e-3, "Title");
  }

  void section(const Shape& shape, const std::vector<double>& values, bool centred,
               const Positions& sources = {}, const Positions& receivers = {}) const {
    draw_section(path, NdArray(shape, values), {10}, {}, centred, sources, receivers, "Title", "c");
  }

  // Clear of the arrow heads and the lettering of the colour bar.
  Patch in_frame(Colour colour) const { return find(colour, 800); }
};

TEST(CentredScale, IsSymmetricAndIgnoresOutliersAndSilence) {
  std::vector<double> values(20000, 1e-30);
  for (int n = 1; n <= 1000; ++n) values[n] = n;
  values[1000] = -1e6;
  const Range shown = ColourScale::centred(values).shown();
  EXPECT_NEAR(shown.high, 990, 1);
  EXPECT_EQ(shown.low, -shown.high);
  EXPECT_GT(diverging(1).red, 2 * diverging(1).blue);
  EXPECT_GT(diverging(-1).blue, 2 * diverging(-1).red);
  EXPECT_GT(diverging(0).green, 245);
}

TEST_F(WavePicture, TimeRunsDownAndReceiversAcross) {
  std::vector<float> values(30 * 10);
  values[0] = values[1] = 1;
  values[298] = values[299] = -1;
  gather(30, values);
  EXPECT_LT(in_frame(diverging(1)).x.high, in_frame(diverging(-1)).x.low - 500);
  EXPECT_LT(in_frame(diverging(1)).y.high, in_frame(diverging(-1)).y.low - 400);
}

TEST_F(WavePicture, AnEventOneSampleThinSurvivesInALargeGather) {
  std::vector<float> values(1500 * 3000);
  for (Index n = 0; n < 1500; ++n) values[n * 3000 + 1234] = 1;
  for (Index n = 0; n < 1000; ++n) values[777 * 3000 + n] = -1;
  gather(1500, values);
  EXPECT_GT(in_frame(diverging(1)).pixels, 670);
  EXPECT_EQ(in_frame(diverging(1)).y.span(), 0);
  EXPECT_GT(in_frame(diverging(-1)).pixels, 190);
}

TEST_F(WavePicture, FewTracesAreWigglesWithTheirPositiveLobesFilled) {
  std::vector<float> values(24 * 100);
  std::fill_n(&values[10], 10, 1e-3F);
  std::fill_n(&values[2380], 10, -1.0F);
  gather(24, values);
  const Patch lobe = find(accent, Canvas::width);
  EXPECT_NEAR(lobe.x.span(), 20, 2);
  EXPECT_NEAR(lobe.y.span(), 58, 6);
  EXPECT_LT(lobe.y.high, 220);
}

TEST_F(WavePicture, ASpikeSurvivesInALongWiggle) {
  std::vector<float> values(200000);
  values[123457] = -1;
  gather(1, values);
  const auto is_dark = [](Colour colour) { return colour.green < 180; };
  const int with_spike = find(is_dark, 480).pixels;
  values[123457] = 1;
  gather(1, values);
  EXPECT_GT(with_spike - find(is_dark, 480).pixels, 120);
}

TEST_F(WavePicture, WhatIsNotFiniteIsGrey) {
  for (const Index count : {2, 25}) {
    std::vector<float> values(count * 10, 1);
    std::fill_n(values.begin(), 10, NAN);
    gather(count, values);
    EXPECT_GT(find(missing_ink).pixels, 4000);
    gather(count, std::vector<float>(count, INFINITY));
    EXPECT_EQ(find_coloured().pixels, 0);
  }
}

TEST_F(WavePicture, AMapPointsDownWithTrueAspect) {
  section({3, 5}, {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1}, false);
  const Patch body = find_coloured();
  EXPECT_NEAR(body.x.span() / body.y.span(), 2, 0.02);
  EXPECT_EQ(find(rising(0)).y.low, body.y.low);
  const Patch upper =
      find([](Colour c) { return c.blue > c.red + 25 && c.green < rising(0.5).green; });
  EXPECT_NEAR(body.y.fraction(upper.y.high), 0.75, 0.01);
}

TEST_F(WavePicture, MarksLieAtTheirPositionsAndStrayOnesAreLeftOut) {
  section({5, 5}, std::vector<double>(25, 1), false, {{10, 30, 99}, {50, 0, 0}, {NAN, 0, 0}},
          {{30, 10, 0}});
  const Patch body = find(rising(0.5));
  EXPECT_NEAR(body.x.fraction(middle(find(source_fill).x)), 0.25, 0.01);
  EXPECT_NEAR(body.y.fraction(middle(find(source_fill).y)), 0.75, 0.01);
  EXPECT_NEAR(body.x.fraction(middle(find(receiver_fill).x)), 0.75, 0.01);
  EXPECT_NEAR(body.y.fraction(middle(find(receiver_fill).y)), 0.25, 0.01);
}

TEST_F(WavePicture, AVolumeShowsItsMiddleSlices) {
  // Each of these points lies in one slice, but the last, which lies in none.
  std::vector<double> values(27);
  const auto spot = [&](int x, int y, int z) {
    std::ranges::fill(values, 0);
    values[9 * z + 3 * y + x] = 1;
    section({3, 3, 3}, values, true);
    return find([](Colour colour) { return colour.red > 2 * colour.blue; }, 800);
  };
  const Patch plan = spot(0, 2, 1);
  const Patch front = spot(0, 1, 2);
  const Patch side = spot(1, 2, 2);
  EXPECT_EQ(plan.x.low, front.x.low);
  EXPECT_NEAR(front.y.high - plan.y.low, 570, 4);
  EXPECT_EQ(side.y.high, front.y.high);
  EXPECT_NEAR(side.x.high - front.x.low, 570, 4);
  EXPECT_EQ(spot(0, 0, 0).pixels, 0);
}

TEST_F(WavePicture, OneAxisIsACurve) {
  section({3}, {1, 2, 4}, false, {{10, 0, 0}});
  EXPECT_NEAR(middle(find(source_fill).x), middle(find(accent, Canvas::width).x), 2);
}

TEST_F(WavePicture, AnAxisOfOnePointIsDrawn) {
  for (const Shape& shape : {Shape{1, 1}, {1, 9000}, {9000, 1}, {1, 1, 9000}, {9000, 1, 1}}) {
    section(shape, std::vector<double>(std::ranges::max(shape), 2), false);
    EXPECT_GT(find(rising(0.5)).pixels, 1000);
  }
}

TEST_F(WavePicture, BadInputIsRefused) {
  using samples::refuses;
  const NdArray row({3}, std::vector<float>(3));
  EXPECT_TRUE(refuses([&] { draw_gather(path, row, 1, ""); }, {"(receiver, sample)"}));
  EXPECT_TRUE(refuses([&] { draw_gather(path, row.reshaped({1, 3}), 0, ""); }, {"step of 0"}));
  EXPECT_TRUE(refuses([&] { section({1, 1, 1, 1}, {0}, false); }, {"1 to 3 axes"}));
}

}  // namespace
}  // namespace fieldgrad::picture
