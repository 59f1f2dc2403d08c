// Slips and extremes that users meet, from the problem file to the result.
#include "fieldgrad/io/npy.hpp"
#include "tests/cli/program.hpp"

namespace fieldgrad {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Pitfalls = Program;

TEST_F(Pitfalls, AScanHasItsAxesAndTheirOwnSpacingsInEachFormat) {
  // Of 4 x 3 x 2 cells, of which those at the last x conduct better.
  std::vector<std::uint8_t> labels(24);
  for (int n = 3; n < 24; n += 4) labels[n] = 1;
  write_npy(folder / "scan.npy", NdArray({2, 3, 4}, labels));
  std::ofstream(folder / "scan.raw") << std::string(labels.begin(), labels.end());
  std::ofstream(folder / "scan.mhd") << "NDims = 3\nDimSize = 4 3 2\nElementSpacing = 2 3 5\n"
                                        "ElementType = MET_UCHAR\nElementDataFile = scan.raw\n";
  for (const std::string grid :
       {"'scan.npy', spacing = [2, 3, 5]", "'scan.mhd'",
        "'scan.raw', spacing = [2, 3, 5], cells = [4, 3, 2], type = 'uint8'"}) {
    const Outcome outcome = run(R"(physics = "heat"
material = [{ label = 0, conductivity = 1 }, { label = 1, conductivity = 4 }]
fix = [{ on = "xmin", temperature = 1 }, { on = "xmax", temperature = 0 }]
grid = { image = )" + grid + " }");
    ASSERT_EQ(outcome.code, 0) << outcome.error;
    EXPECT_NEAR(result()["heat_flows"][0], 9 * 10 / (6 + 2 / 4.0), 1e-5) << grid;
  }
}

TEST_F(Pitfalls, AToleranceBeyondFloatIsReached) {
  for (const std::string domain :
       {"grid = { cells = [50, 40], spacing = 0.02 }",
        "mesh = { shape = 'box', cells = [50, 40], size = [1, 0.8], element = 'quadrilateral' }\n"
        "solver.method = 'iterative'"}) {
    const Outcome outcome = run(domain + R"(
physics = "heat"
solver.tolerance = 1e-11
output.formats = ["npy"]
material = [{ conductivity = 3 }]
fix = [{ on = ["xmin", "xmax"], temperature = 0 }]
load = [{ source = 6 }])");
    ASSERT_EQ(outcome.code, 0) << outcome.error;
    const NdArray temperature = read_npy(folder / "out/temperature.npy");
    double worst = 0;
    for (Index n = 0; n < temperature.size(); ++n) {
      const double x = 0.02 * static_cast<double>(n % 51);
      worst = std::max(worst, std::abs(temperature[n] - x * (1 - x)));
    }
    EXPECT_LT(worst, 1e-11);
  }
}

TEST_F(Pitfalls, ABadElementOrSelectionOfAMeshIsNamed) {
  const std::string mesh =
      "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n"
      "$Nodes\n6\n10 0 0 0\n20 1 0 0\n30 2 0 0\n40 0 1 0\n50 1 1 0\n60 2 1 0\n$EndNodes\n"
      "$Elements\n2\n70 3 0 10 20 50 40\n85 3 0 20 30 60 50\n$EndElements\n";
  const std::string problem = R"(physics = "heat"
mesh.file = "two.msh"
material = [{ conductivity = 3 }]
fix = [{ on = "xmin", temperature = 1 }, { on = { where = "x == 2" }, temperature = 0 }])";
  const auto run_on = [&](const std::string& file, const std::string& text) {
    std::ofstream(folder / "two.msh") << file;
    return run(text).error;
  };
  ASSERT_EQ(run_on(mesh, problem), "");
  EXPECT_NEAR(result()["heat_flows"][0], 1.5, 1e-12);
  EXPECT_THAT(run_on(replaced(mesh, "30 60 50", "30 50 60"), problem), HasSubstr("element 85"));
  EXPECT_THAT(run_on(replaced(mesh, "85 3 0 20 30 60 50", "85 2 0 10 20 30"), problem),
              AllOf(HasSubstr("element 85"), HasSubstr("flat")));
  EXPECT_THAT(run_on(mesh, replaced(problem, "x == 2", "x > 2")),
              HasSubstr("\"x > 2\" matches no node"));
}

TEST_F(Pitfalls, ABasisHasNoWarningOfCellsThatLockInBending) {
  const std::string stretched = replaced(cantilever, "0.5", "[5, 1, 0.5]") + "[basis]\norder = ";
  for (const std::string order : {"1", "2"}) {
    const Outcome outcome = run(stretched + order);
    ASSERT_EQ(outcome.code, 0) << outcome.error;
    for (const std::string& text : {outcome.out, call("check beam.toml").out})
      EXPECT_EQ(text.find("10 times as long") != std::string::npos, order == "1") << text;
  }
}

const std::string survey = R"(physics = "acoustic"
grid = { points = [41, 31], spacing = 10 }
material = [{ velocity = 2100 }]
wave = { step = 0.002, samples = 150, wavelet = { ricker = 14 } }
shot = [{ sources = [100, 100], receivers = [[200, 200], [300, 50]] }]
output.formats = ["npy"]
)";

TEST_F(Pitfalls, TooFewPointsPerWavelengthAreCountedAndKilometresQuestioned) {
  // This wavelet reaches 33.6.
  EXPECT_THAT(run(survey).out, Not(HasSubstr("There are only")));
  EXPECT_THAT(run(replaced(survey, "2100", "1008")).out, HasSubstr("only 3 points per wavelength"));
  EXPECT_THAT(run(replaced(survey, "2100", "2.1")).out,
              AllOf(HasSubstr("at velocity 2.1 "), HasSubstr("have the same units")));
}

TEST_F(Pitfalls, ADensityInGramsBesideAVelocityInMetresIsQuestioned) {
  const auto with_layer = [&](const std::string& layer) {
    const Outcome outcome = run(
        replaced(survey, "2100 }", "2100, density = 1800 }, { where = 'y > 250', " + layer + " }"));
    EXPECT_EQ(outcome.code, 0) << outcome.error;
    return outcome.out;
  };
  EXPECT_THAT(with_layer("velocity = 2500, density = 2.3"),
              HasSubstr("Density 2.3 looks like g/cm^3"));
  for (const char* sound :
       {"velocity = 2500, density = 2300", "velocity = 343, density = 1.2", "void = true"})
    EXPECT_THAT(with_layer(sound), Not(HasSubstr("g/cm^3")));
}

TEST_F(Pitfalls, AFitMayRaiseTheVelocityPastTheFirstStepsLimit) {
  // One step for each sample is stable up to 3062.
  ASSERT_EQ(
      run(replaced(replaced(survey, "2100", "3200"), "wave = {", "wave = { substeps = 2,")).code,
      0);
  std::filesystem::copy(folder / "out/traces.npy", folder / "seen.npy");
  const Outcome outcome = run(
      "task = 'identify'\nmeasured.traces = 'seen.npy'\n" +
      replaced(survey, "2100", "{ unknown = 'constant', start = 2700, bounds = [2000, 3500] }"));
  ASSERT_EQ(outcome.code, 0) << outcome.error;
  EXPECT_THAT(outcome.out, HasSubstr("2 steps for each"));
  EXPECT_NEAR(result()["materials"][0]["velocity"], 3200, 0.5);
}

}  // namespace
}  // namespace fieldgrad
