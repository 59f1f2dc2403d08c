#include "tests/cli/program.hpp"

#include "fieldgrad/io/npy.hpp"

namespace fieldgrad {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;

const std::string larger = replaced(cantilever, "8, 3, 2", "40, 20, 20");

TEST_F(Program, AnswersHelpAndVersionAndRefusesBadArguments) {
  EXPECT_THAT(call("--help").out, HasSubstr("check"));
  EXPECT_EQ(call("--version").out, "fieldgrad " FIELDGRAD_VERSION "\n");
  for (const char* arguments :
       {"", "solve a.toml", "run", "run absent.toml", "run a.toml --device tpu"})
    EXPECT_EQ(call(arguments).code, 2) << arguments;
}

TEST_F(Program, WritesTheUsualResults) {
  const Outcome outcome = run(cantilever);
  ASSERT_EQ(outcome.code, 0) << outcome.error;
  EXPECT_THAT(outcome.out, HasSubstr("(0, 0, 1) on xmin"));
  EXPECT_THAT(results(), ElementsAre(Key("displacement.npy"), Key("fields.vti"), Key("result.json"),
                                     Key("strain.npy"), Key("stress.npy"), Key("von_mises.npy"),
                                     Key("von_mises.png")));
  EXPECT_EQ(read_npy(folder / "out/displacement.npy").shape(), (Shape{3, 4, 9, 3}));
  EXPECT_EQ(read_npy(folder / "out/stress.npy").shape(), (Shape{2, 3, 8, 6}));
  EXPECT_EQ(result()["format_version"], 1);
  EXPECT_LE(result()["error"], 1e-6);
  EXPECT_THAT(call("check beam.toml").out, HasSubstr("unknowns       324"));
}

TEST_F(Program, ReadsAFileAsPeopleTypeIt) {
  run(cantilever);
  const double energy = result()["strain_energy"];
  std::string typed =
      replaced(replaced(cantilever, "[[material]]", "[material]"), "elasticity", "Elasticity");
  typed = replaced(replaced(replaced(typed, "\"xmin\"", "['XMin ']\r"), "0.5", "\"1/2\""), "[8,",
                   "[8.0,");
  ASSERT_EQ(run("\xEF\xBB\xBF# Tr\xC3\xA4ger\r\n" + typed).code, 0);
  EXPECT_EQ(result()["strain_energy"], energy);
}

TEST_F(Program, WritesOnlyTheChosenFieldsAndRemovesItsStaleOnes) {
  run(cantilever);
  std::ofstream(folder / "out/notes.txt") << "mine";
  ASSERT_EQ(run(cantilever + "[output]\nfields = ['principal_stress']\nformats = ['npy']").code, 0);
  EXPECT_THAT(results(),
              ElementsAre(Key("notes.txt"), Key("principal_stress.npy"), Key("result.json")));
}

TEST_F(Program, KeepsAUsersFileThatHasTheNameOfAResult) {
  std::filesystem::create_directory(folder / "out");
  std::ofstream(folder / "out/stress.npy") << "mine";
  std::ofstream(folder / "out/result.json") << "[1]";
  EXPECT_THAT(run(cantilever).error, HasSubstr("is kept as stress.npy.~1~"));
  EXPECT_EQ(run(cantilever).error, "");
  EXPECT_EQ(read("out/stress.npy.~1~"), "mine");
  EXPECT_EQ(read("out/result.json.~1~"), "[1]");
}

TEST_F(Program, WarnsOfCellsThatLock) {
  EXPECT_THAT(run(replaced(cantilever, "0.3", "0.499")).out,
              HasSubstr("With nu = 0.499, cells lock"));
  EXPECT_THAT(run(replaced(cantilever, "0.5", "[5, 1, 0.5]")).out,
              HasSubstr("Cells are 10 times as long"));
}

TEST_F(Program, LeavesEarlierResultsWholeWhenItFails) {
  run(cantilever);
  const auto before = results();
  EXPECT_EQ(run(larger + "[solver]\niterations = 2").code, 3);
  EXPECT_EQ(run(replaced(cantilever, "100", "0")).code, 2);
  const Outcome huge = run(replaced(cantilever, "8, 3, 2", "9000, 9000, 9000"));
  EXPECT_EQ(huge.code, 4);
  EXPECT_THAT(huge.error, HasSubstr("beam.toml:4: a grid of 9000 x 9000 x 9000 cells needs"));
  EXPECT_EQ(run(larger, "ulimit -f 100;").code, 4);
  EXPECT_EQ(results(), before);
}

TEST_F(Program, LeavesEarlierResultsWholeWhenItIsStopped) {
  run(cantilever);
  const auto before = results();
  const std::string endless =
      replaced(larger, "elasticity", "neo-hookean") + "[solver]\nsteps = 1000000";
  EXPECT_EQ(run(endless, "timeout --preserve-status --foreground -s INT 1").code, 130);
  EXPECT_EQ(results(), before);
  run(endless, "timeout --foreground -s KILL 1");
  for (const auto& [name, contents] : before) EXPECT_EQ(read("out/" + name), contents);
  run(cantilever);
  EXPECT_EQ(results().size(), before.size());
}

TEST_F(Program, NeverReplacesAnInput) {
  run(cantilever);
  const auto before = results();
  const std::string reuse = replaced(cantilever, "100", "{ file = 'out/../out/von_mises.npy' }");
  const Outcome outcome = run(reuse);
  EXPECT_EQ(outcome.code, 2);
  EXPECT_THAT(outcome.error, HasSubstr("is an input of this run"));
  EXPECT_EQ(results(), before);
  ASSERT_EQ(run(reuse + "[output]\nfields = []").code, 0);
  EXPECT_EQ(read("out/von_mises.npy"), before.at("von_mises.npy"));
}

TEST_F(Program, SaysWhyItHasNoGpu) {
  const std::string hidden = "CUDA_VISIBLE_DEVICES=";
  EXPECT_THAT(run(cantilever, hidden).out, HasSubstr("(no GPU: "));
  const Outcome outcome = call("run beam.toml --device cuda", hidden);
  EXPECT_EQ(outcome.code, 4);
  EXPECT_THAT(outcome.error, HasSubstr("run with --device cpu"));
}

TEST_F(Program, KeepsTheLastConvergedStepBesideEarlierResults) {
  run(cantilever);
  const std::string before = read("out/result.json");
  const std::string crushed =
      replaced(replaced(cantilever, "\"xmin\"\nux = 0", "'all'\nux = '-2 * x'"), "elasticity",
               "neo-hookean");
  const Outcome outcome = run(crushed);
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.error, HasSubstr("The last converged step is in out/last-converged"));
  EXPECT_EQ(read("out/result.json"), before);
  EXPECT_EQ(result("out/last-converged")["converged"], false);
  EXPECT_NEAR(result("out/last-converged")["curve"].back()["load_factor"], 0.5, 1e-3);
  run(cantilever);
  EXPECT_FALSE(std::filesystem::exists(folder / "out/last-converged"));
}

TEST_F(Program, HomogenizesACroppedGreyScanWithLocalFields) {
  std::string big_endian;
  for (int n = 0; n < 6 * 4; ++n) big_endian += {n % 6 < 3 ? '\1' : '\3', static_cast<char>(5 * n)};
  std::ofstream(folder / "scan.raw") << "header" << big_endian;
  const Outcome outcome = run(R"(task = "homogenize"
physics = "heat"
material = [{ label = 0, conductivity = 1 }, { label = 1, conductivity = 4 }]
output.fields = ["heat_flux"]
[grid]
image = "scan.raw"
cells = [6, 4]
type = "uint16"
byte_order = "big"
header_bytes = 6
spacing = 1
crop = [[2, 6], [0, 3]]
thresholds = [512]
)");
  ASSERT_EQ(outcome.code, 0) << outcome.error;
  EXPECT_NEAR(result()["effective"][0][0], 16.0 / 7, 1e-6);
  EXPECT_NEAR(result()["effective"][1][1], 3.25, 1e-6);
  EXPECT_NEAR(read_npy(folder / "out/x/heat_flux.npy")[0], -16.0 / 7, 1e-5);
  EXPECT_TRUE(results().contains("directional.png"));
}

TEST_F(Program, HomogenizesASmoothedImageOfTurnedGrainsWithPrescribedSides) {
  // Smoothing removes the bright cell, so that the threshold leaves one label.
  std::vector grey(25, 0);
  grey[12] = 100;
  write_npy(folder / "grey.npy", NdArray({5, 5}, grey));
  write_npy(folder / "angles.npy", NdArray({1, 3}, std::vector{45, 0, 0}));
  for (const std::string orientation : {"45", "{ axes = [[1, 1]] }", "{ euler = [45, 0, 0] }",
                                        "{ euler = { file = 'angles.npy' } }"}) {
    const Outcome outcome = run(R"(task = "homogenize"
physics = "heat"
boundary = "prescribed"
grid = { image = "grey.npy", spacing = 1, smooth = 1, thresholds = 50 }
[[material]]
label = 0
conductivity = [5, 1]
orientation = )" + orientation);
    ASSERT_EQ(outcome.code, 0) << outcome.error;
    EXPECT_EQ(result()["boundary"], "prescribed");
    EXPECT_NEAR(result()["effective"][0][0], 3, 1e-9);
    EXPECT_NEAR(result()["effective"][0][1], 2, 1e-9);
  }
}

}  // namespace
}  // namespace fieldgrad
