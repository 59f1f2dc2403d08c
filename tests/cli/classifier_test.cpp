#include "fieldgrad/io/npy.hpp"
#include "tests/cli/program.hpp"
#include "tests/fdrnn/sounds.hpp"

namespace fieldgrad {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

const std::string problem = R"(task = "train"
physics = "acoustic"
[recordings]
train = "train"
test = "test"
[design]
size = 0.7
[optimizer]
iterations = 30
)";

// The training set is labelled by subfolders, and the test set by names.
class TrainTask : public Program {
 protected:
  void SetUp() override {
    const std::map<std::string, std::string> labels{{"low", "007"}, {"top", "a, \"é\""}};
    fs::create_directory(folder / "test");
    for (const Sound& sound : chords({8, 0, 5}, 0)) {
      fs::create_directories(folder / "train" / labels.at(sound.label));
      write_wav(folder / "train" / labels.at(sound.label) / sound.name, sound);
    }
    write_wav(folder / "test/007_1.WAV", chord(700, 50, 44100));
    write_wav(folder / "test/a, \"é\"_1.wav", chord(1700, 51, 22050));
  }

  void expect_refusal(const std::string& text, const testing::Matcher<std::string>& message) const {
    const Outcome outcome = run(text);
    EXPECT_EQ(outcome.code, 2);
    EXPECT_THAT(outcome.error, message);
    EXPECT_FALSE(fs::exists(folder / "out"));
  }
};

TEST_F(TrainTask, SavesADesignThatPredictsWhatItReported) {
  const Outcome trained = run(problem);
  ASSERT_EQ(trained.code, 0) << trained.error;
  const nlohmann::json json = result();
  EXPECT_EQ(json["classes"], nlohmann::json::parse(R"(["007", "a, \"é\""])"));
  EXPECT_EQ(json["train"]["confusion"], nlohmann::json::parse("[[8, 0], [0, 5]]"));
  EXPECT_EQ(json["test"]["accuracy"], 1);
  EXPECT_EQ(json["files"], nlohmann::json::parse(R"(["confusion.png", "convergence.png",
      "design.png", "design.safetensors", "predictions.csv", "velocity.npy"])"));
  EXPECT_EQ(read_npy(folder / "out/velocity.npy").shape()[1], json["grid"]["points"][0]);

  std::ofstream(folder / "test/00.wav") << "no sound";
  const Outcome outcome = call("predict out/design.safetensors missing test");
  EXPECT_EQ(outcome.code, 2);
  EXPECT_THAT(outcome.error, AllOf(HasSubstr("missing does not exist"), HasSubstr("test/00.wav")));
  EXPECT_THAT(outcome.out, HasSubstr(R"("test/a, ""é""_1.wav","a, ""é""",0.)"));
  std::istringstream lines(outcome.out);
  int count = 0;
  for (std::string line; std::getline(lines, line); ++count)
    EXPECT_THAT(read("out/predictions.csv"), HasSubstr(line + ","));
  EXPECT_EQ(count, 3);
  EXPECT_EQ(call("predict out/design.safetensors train").code, 0);
  EXPECT_THAT(call("predict out/velocity.npy train").error, HasSubstr("out/velocity.npy"));
}

TEST_F(TrainTask, CheckShowsTheClasses) {
  std::ofstream(folder / "beam.toml") << problem;
  EXPECT_THAT(call("check beam.toml").out,
              AllOf(HasSubstr("007 (8), a, \"é\" (5)"), HasSubstr("13 to train on, 2 to test")));
}

TEST_F(TrainTask, NamesEveryFileThatItCannotUse) {
  write_wav(folder / "train/007/quiet.wav", {std::vector<float>(99), 8000});
  write_wav(folder / "train/007/none.wav", {{}, 8000});
  write_wav(folder / "train/bare.wav", chord(700, 1));
  fs::resize_file(folder / "train/007/low_3.wav", 500);
  expect_refusal(problem,
                 AllOf(HasSubstr("beam.toml:4: 4 recordings"), HasSubstr("quiet.wav is silent"),
                       HasSubstr("none.wav has no samples"), HasSubstr("bare.wav has no label"),
                       HasSubstr("low_3.wav is truncated")));
}

TEST_F(TrainTask, RefusesWrongKeysAndSets) {
  expect_refusal(replaced(problem, "\"test\"", "\"train/007\""),
                 HasSubstr("training recordings too"));
  expect_refusal(replaced(problem, "acoustic", "heat"), HasSubstr("cannot be trained"));
  expect_refusal(replaced(problem, "task = \"train\"", ""), HasSubstr("is for task = \"train\""));
  expect_refusal(replaced(problem, "0.7", "700"), HasSubstr("beam.toml:7: size = [700] must be"));
  write_wav(folder / "test/dog_1.wav", chord(700, 1));
  expect_refusal(problem, HasSubstr("test/dog_1.wav has the label \"dog\""));
}

TEST_F(TrainTask, AnswersAnInterrupt) {
  const Outcome outcome =
      run(replaced(problem, "= 30", "= 100000"), "timeout --preserve-status -k 20 -s INT 0.7");
  EXPECT_EQ(outcome.code, 130);
  EXPECT_FALSE(fs::exists(folder / "out"));
}

}  // namespace
}  // namespace fieldgrad
