#include "tests/cli/program.hpp"

namespace fieldgrad {
namespace {

using testing::HasSubstr;

class AutoDevice : public Program {
 protected:
  void SetUp() override {
#ifndef FIELDGRAD_WITH_CUDA
    GTEST_SKIP() << "there is no emulated GPU";
#endif
  }

  std::string choice(const std::string& problem, const std::string& command = "check") const {
    std::ofstream(folder / "beam.toml") << problem;
    const Outcome outcome =
        call(command + " beam.toml", "OMP_NUM_THREADS=2 " + instead(FIELDGRAD_PROGRAM "_emulated"));
    EXPECT_EQ(outcome.code, 0) << outcome.error;
    return outcome.out;
  }

  const testing::Matcher<std::string> gpu = HasSubstr("emulated GPU"),
                                      cpu = HasSubstr("done before one would start");
};

TEST_F(AutoDevice, WakesAGpuForLargeOrRepeatedSolves) {
  EXPECT_THAT(choice(cantilever, "run"), cpu);
  EXPECT_THAT(choice(cantilever, "check --device cuda"), gpu);
  EXPECT_THAT(choice(replaced(cantilever, "8, 3, 2", "128, 128, 128")), gpu);
  const std::string middling = replaced(cantilever, "8, 3, 2", "64, 32, 32");
  EXPECT_THAT(choice(middling), cpu);
  EXPECT_THAT(choice(replaced(middling, "solve", "optimize") + "[design]\nvolume = 0.5"), gpu);
}

TEST_F(AutoDevice, CountsASurveysSubsteps) {
  const std::string survey = R"(physics = "acoustic"
grid = { points = [100, 100], spacing = 1 }
material = [{ velocity = 1 }]
wave = { step = 0.5, samples = 2000, wavelet = { ricker = 0.01 } }
shot = [{ sources = [50, 50], receivers = [60, 60] }]
)";
  EXPECT_THAT(choice(survey), cpu);
  EXPECT_THAT(choice(replaced(survey, "velocity = 1", "velocity = 300")), gpu);
}

}  // namespace
}  // namespace fieldgrad
