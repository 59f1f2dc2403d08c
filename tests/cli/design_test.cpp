#include "fieldgrad/io/npy.hpp"
#include "tests/cli/program.hpp"

namespace fieldgrad {
namespace {

using testing::HasSubstr;
using DesignTask = Program;

std::string beam() {
  return replaced(cantilever, "solve", "optimize") + "[design]\nvolume = 0.5\n";
}

TEST_F(DesignTask, GoesOnFromASpentBudgetAndWritesItsFiles) {
  ASSERT_EQ(run(beam() + "[optimizer]\niterations = 5\n").code, 0);
  EXPECT_FALSE(result()["converged"]);
  EXPECT_THAT(run(beam()).out, HasSubstr("Resumed"));
  EXPECT_TRUE(result()["converged"]);
  EXPECT_NEAR(result()["volume"], 0.5, 1e-4);
  using testing::Key;
  EXPECT_THAT(results(),
              testing::ElementsAre(Key("convergence.png"), Key("density.npy"), Key("density.png"),
                                   Key("design.stl"), Key("fields.vti"), Key("result.json")));
  EXPECT_THAT(call("check beam.toml").out, HasSubstr("48 to design"));
}

TEST_F(DesignTask, BridgeIsAsStiffUnderEitherHalf) {
  ASSERT_EQ(call("run '" FIELDGRAD_EXAMPLES "/bridge/problem.toml' --output out").code, 0);
  const std::vector<double> compliances = result()["compliances"];
  EXPECT_NEAR(compliances[1] / compliances[2], 1, 0.1);
  EXPECT_NEAR(result()["stl_volume"], 0.3 * 30 * 9 * 0.1, 0.1);
}

TEST_F(DesignTask, RefusesBadInputWithItsLine) {
  const auto expect_refusal = [&](const std::string& problem, const std::string& text) {
    const Outcome outcome = run(problem);
    EXPECT_EQ(outcome.code, 2);
    EXPECT_THAT(outcome.error, HasSubstr(text));
  };
  expect_refusal(replaced(beam(), "volume = 0.5", "volume = 50"),
                 "beam.toml:18: volume = 50 must be between 0 and 1");
  expect_refusal(beam() + "[[load_case]]\n[[load_case.load]]\nbody = [0, 0, -1]\n",
                 "beam.toml:21: a body force");
  expect_refusal(replaced(beam(), "optimize", "solve"), "design is for task = \"optimize\"");
}

TEST_F(DesignTask, TakesABasisAsSolveDoes) {
  const std::string rod = R"(physics = "heat"
area = 2
grid = { cells = [4], spacing = 0.25 }
basis = { order = 2 }
material = { conductivity = 1 }
fix = { on = ["xmin", "xmax"], temperature = 0 }
load = { source = 12 }
)";
  const Outcome outcome = run(rod);
  ASSERT_EQ(outcome.code, 0) << outcome.error;
  EXPECT_NEAR(result()["potential_energy"], -12, 1e-9);
  EXPECT_EQ(read_npy(folder / "out/temperature.npy").shape(), Shape{5});
  EXPECT_THAT(run(replaced(rod, "order = 2", "order = 5")).error,
              testing::HasSubstr("beam.toml:4: order = 5 needs at least 5 cells"));
  EXPECT_THAT(run("task = 'homogenize'\n" + rod).error,
              testing::HasSubstr("\"solve\" or \"optimize\""));
}

}  // namespace
}  // namespace fieldgrad
