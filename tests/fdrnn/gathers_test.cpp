#include "tests/fdrnn/samples.hpp"

namespace fieldgrad {
namespace {

class Gathers : public testing::Test {
 protected:
  Survey survey{
      .grid = {{9, 9}, {10}},
      .step = 0.002,
      .samples = 2,
      .shots = {{{{{10, 5}}}, {{{20, 5}}, {{45, 5}}}}, {{{{70, 5}}}, {{{20, 5}}, {{45, 5}}}}}};
  Segy segy = segy_of(survey, {{2, 2, 2}, std::vector<float>{1, 2, 3, 4, 5, 6, 7, 8}});
  std::vector<std::string> notes;

  std::vector<double> read() {
    return Tensor::from(Device::cpu(), gathers_of(segy, 2, survey, notes)).to_vector();
  }
};

TEST_F(Gathers, GoToTheirShotsInAnyOrder) {
  std::swap(segy.traces[1], segy.traces[2]);
  EXPECT_THAT(read(), testing::ElementsAre(1, 2, 5, 6, 3, 4, 7, 8));
  for (SegyTrace& trace : segy.traces) trace.source[0] += 1000;
  EXPECT_THAT(notes, testing::IsEmpty());
  EXPECT_THAT(read(), testing::ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
  EXPECT_THAT(notes, has_note("file's order"));
}

TEST_F(Gathers, LeaveOutAuxiliaryAndEmptyTracesAndLateSamples) {
  segy.traces[0].auxiliary = true;
  std::ranges::fill(segy.samples.values<float>().last(2), 0);
  survey.shots.clear();
  survey.samples = 1;
  EXPECT_THAT(read(), testing::ElementsAre(3, testing::IsNan(), 5, testing::IsNan()));
  EXPECT_EQ(survey.shots[0].receivers[0].position, (std::vector{45.0, 5.0}));
}

TEST_F(Gathers, AreRefusedWithoutTheirReceiversPositions) {
  survey.shots.clear();
  for (SegyTrace& trace : segy.traces) trace.receiver[0] = 0;
  EXPECT_THAT([&] { read(); }, throws("all 2 receivers of a shot are at (0, 5)"));
}

}  // namespace
}  // namespace fieldgrad
