#include "fieldgrad/io/segy.hpp"
#include "tests/io/sample_files.hpp"

namespace fieldgrad {
namespace {

using namespace samples;
using testing::ElementsAre;

class SegyModel : public testing::Test {
 protected:
  // One trace for each (inline, crossline), whose only sample is its place in the file.
  NdArray read(const std::vector<std::pair<int, int>>& lines, bool dead = false) const {
    Segy segy;
    std::vector<float> places;
    for (const auto& [in_line, cross_line] : lines) {
      places.push_back(static_cast<float>(places.size()));
      segy.traces.push_back({.in_line = in_line, .cross_line = cross_line, .dead = dead});
    }
    segy.samples = NdArray({std::ssize(places), 1}, places);
    write_segy(path, segy);
    return read_segy_model(path);
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "vp.sgy";
};

TEST_F(SegyModel, SurvivesARoundTrip) {
  for (const Shape& shape : {Shape{37, 70}, {1, 5}, {33, 2, 3}, {70, 61, 67}}) {
    const NdArray values = scrambled(shape, Type::float32);
    write_segy_model(path, values, {2.5}, {});
    EXPECT_TRUE(same_array(read_segy_model(path), values));
  }
}

TEST_F(SegyModel, TracesRunDownTheLastAxisAndKnowTheirPlace) {
  const NdArray values({2, 2, 3}, std::vector<double>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  write_segy_model(path, values, {10, 20, 2.5}, {100, -200, 30});
  const Segy segy = read_segy(path);
  EXPECT_THAT(entries_of(segy.samples), ElementsAre(0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11));
  EXPECT_EQ(segy.interval, 2.5e-3);
  const SegyTrace& last = segy.traces.back();
  EXPECT_THAT(last.midpoint, ElementsAre(120, -180));
  EXPECT_EQ(std::pair(last.in_line, last.cross_line), std::pair(2, 3));
  EXPECT_EQ(last.delay, 30e-3);
}

TEST_F(SegyModel, OneAxisIsOneTrace) {
  write_segy_model(path, scrambled({7}, Type::float64), {1}, {0});
  EXPECT_THAT(read_segy_model(path).shape(), ElementsAre(7, 1));
}

TEST_F(SegyModel, AVolumeIsSortedByRisingNumbers) {
  const NdArray values = read({{9, 2}, {7, 2}, {9, 5}, {7, 5}, {9, 8}, {7, 8}});
  EXPECT_THAT(values.shape(), ElementsAre(1, 2, 3));
  EXPECT_THAT(entries_of(values), ElementsAre(1, 3, 5, 0, 2, 4));
}

TEST_F(SegyModel, ALineKeepsTheOrderOfTheFile) {
  for (const NdArray& values : {read({{0, 0}, {0, 0}, {0, 0}}), read({{3, 9}, {4, 8}, {4, 7}})}) {
    EXPECT_THAT(values.shape(), ElementsAre(1, 3));
    EXPECT_THAT(entries_of(values), ElementsAre(0, 1, 2));
  }
}

TEST_F(SegyModel, HolesAreNamed) {
  EXPECT_TRUE(refuses([&] { read({{1, 1}, {1, 2}, {2, 1}}); }, {"holes", "inline 2, crossline 2"}));
  EXPECT_TRUE(refuses([&] { read({{1, 1}, {1, 2}, {2, 1}, {1, 2}}); }, {"several", "crossline 2"}));
  EXPECT_TRUE(
      refuses([&] { read({{1, 1}, {1, 2}, {2, 1}, {2, 2}, {4, 1}, {4, 2}}); }, {"1, 2, 4"}));
  EXPECT_TRUE(refuses([&] { read({{1, 1}}, true); }, {"vp.sgy", "dead"}));
}

TEST_F(SegyModel, ABadGridIsRefused) {
  const NdArray values = scrambled({2, 3}, Type::float32);
  EXPECT_TRUE(refuses([&] { write_segy_model(path, {}, {1}, {}); }, {"1 to 3 axes"}));
  EXPECT_TRUE(refuses([&] { write_segy_model(path, values, {1, 0}, {}); }, {"spacing [1, 0]"}));
  EXPECT_TRUE(refuses([&] { write_segy_model(path, values, {1}, {5}); }, {"origin [5]"}));
}

}  // namespace
}  // namespace fieldgrad
