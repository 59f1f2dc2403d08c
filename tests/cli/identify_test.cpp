#include "fieldgrad/io/npy.hpp"
#include "tests/cli/program.hpp"

namespace fieldgrad {
namespace {

using testing::HasSubstr;

// A bar in uniform tension: ux = x / 100 and uy = -y / 400 for E = 200 and nu = 0.25.
const std::string bar = R"(task = "identify"
physics = "elasticity"
plane = "stress"
[grid]
cells = [4, 2]
spacing = 1
[[material]]
E = { unknown = "constant", start = 50, bounds = [1, 1000] }
nu = { unknown = "constant", start = 0.1 }
[[fix]]
on = "xmin"
ux = 0
[[fix]]
on = "ymin"
uy = 0
[[load]]
on = "xmax"
traction = [2, 0]
[measured]
points = "dic.csv"
)";

class Identify : public Program {
 protected:
  Identify() {
    measure(
        "x,y,ux,uy\n1,2,0.01,-0.005\n3.5,1,0.035,-0.0025\n2,0.4,0.02,-0.001\n4,2,0.04,-0.005\n");
  }

  void measure(const std::string& table) const { std::ofstream(folder / "dic.csv") << table; }

  void expect_refusal(const std::string& problem, const std::string& message) const {
    const Outcome outcome = run(problem);
    EXPECT_EQ(outcome.code, 2) << message;
    EXPECT_THAT(outcome.error, HasSubstr(message));
  }
};

TEST_F(Identify, ReadsPixelsWithYDownwardAndCountsFailedPoints) {
  measure("Test 7\n\nV;py;U;px\n0,05;0;0,1;20\n0,025;10;0,35;45\n;16;NaN;30\n0,01;16;0,2;30\n");
  const Outcome outcome =
      run(bar + "columns = { x = \"px\", y = 2 }\nscale = 0.1\ny_down = true\norigin = [10, 20]\n");
  ASSERT_EQ(outcome.code, 0) << outcome.error;
  const nlohmann::json json = result();
  EXPECT_NEAR(json["materials"][0]["E"], 200, 1e-6);
  EXPECT_NEAR(json["materials"][0]["nu"], 0.25, 1e-8);
  EXPECT_EQ(json["experiments"][0]["points"], 3);
  EXPECT_EQ(json["experiments"][0]["dropped_points"], 1);
  EXPECT_THAT(read("out/residuals.csv"),
              testing::StartsWith("line,x,y,ux,uy,residual_ux,residual_uy\n4,1,2,"));
  for (const char* name : {"convergence.png", "residual.png", "stress.npy"})
    EXPECT_TRUE(results().contains(name)) << name;
}

TEST_F(Identify, GivesNoModulusAndNoStressWithoutAForce) {
  const std::string moved = replaced(bar, "[[load]]\non = \"xmax\"\ntraction = [2, 0]",
                                     "[[fix]]\non = \"xmax\"\nux = 0.04");
  EXPECT_THAT(run(moved).out, HasSubstr("material[0].E is not determined"));
  EXPECT_TRUE(result()["materials"][0]["E"].is_null());
  EXPECT_FALSE(results().contains("stress.npy"));
  run(moved + "reactions = { on = \"xmax\", x = 4 }\n");
  EXPECT_NEAR(result()["materials"][0]["E"], 200, 1e-6);
}

TEST_F(Identify, TakesEachExperimentsOwnLoads) {
  const std::string second =
      "[[experiment]]\nload = { on = \"xmax\", traction = [{ unknown = \"constant\", start = 0 }, "
      "0] }\nmeasured.points = \"dic.csv\"\n";
  const Outcome outcome =
      run(replaced(replaced(bar, "[[load]]", "[[experiment]]\n[[experiment.load]]"), "[measured]",
                   "[experiment.measured]") +
          second);
  ASSERT_EQ(outcome.code, 0) << outcome.error;
  EXPECT_EQ(result()["unknowns"][2]["key"], "experiment[1].load[0].traction[0]");
  EXPECT_NEAR(result()["unknowns"][2]["value"], 2, 1e-8);
  EXPECT_TRUE(results().contains("experiment1/residuals.csv"));
}

TEST_F(Identify, GivesTheGradientOfHalfTheSquaredResiduals) {
  const std::string problem =
      replaced(replaced(bar, "identify", "gradient"), "start = 0.1", "start = 0.25");
  ASSERT_EQ(run(problem).code, 0);
  // The model is four times the data, and falls as 1 / E.
  const double squares = 1e-4 * (1 + 12.25 + 4 + 16) + (4 + 1 + 0.16 + 4) / 160000;
  EXPECT_NEAR(result()["misfit"], 4.5 * squares, 1e-8);
  EXPECT_NEAR(result()["unknowns"][0]["gradient"], -12 * squares / 50, 1e-9);
  ASSERT_EQ(run(replaced(problem, "constant", "field")).code, 0);
  const NdArray gradient = read_npy(folder / "out/gradient_E.npy");
  double total = 0;
  for (const double entry : gradient.values<double>()) total += entry;
  EXPECT_NEAR(total, -12 * squares / 50, 1e-9);
}

TEST_F(Identify, GoesOnFromASpentBudgetAndThenRemovesItsCheckpoint) {
  ASSERT_EQ(run(bar + "[optimizer]\niterations = 1\n").code, 0);
  EXPECT_FALSE(result()["converged"]);
  EXPECT_THAT(run(bar).out, HasSubstr("Resumed"));
  EXPECT_NEAR(result()["materials"][0]["E"], 200, 1e-6);
  EXPECT_FALSE(results().contains("checkpoint.safetensors"));
  std::ofstream(folder / "out/checkpoint.safetensors") << "cut short";
  expect_refusal(bar, "remove it to start afresh");
}

TEST_F(Identify, RefusesBadInputWithItsLine) {
  expect_refusal(replaced(bar, "start = 50", "start = 5000"),
                 "beam.toml:8: the start of E, 5000, is outside its bounds");
  expect_refusal(replaced(bar, "[1, 1000]", "[1000, 1]"),
                 "beam.toml:8: bounds = [1000, 1] of E must rise");
  expect_refusal(replaced(bar, ", start = 0.1", ""), "beam.toml:9: start is missing");
  expect_refusal(replaced(bar, "identify", "solve"), "is for task = \"identify\"");
  expect_refusal(replaced(bar, "[2, 0]", "[{ unknown = \"field\", start = 1 }, 0]"),
                 "beam.toml:18: traction can only be an unknown constant");
  expect_refusal(bar + "noise = 0\n", "must be positive");
  expect_refusal(bar + "reactions = { on = \"xmax\", x = 1 }\n",
                 "beam.toml:21: a reaction is measured where no [[fix]]");
  expect_refusal(bar + "[optimizer]\nmethod = \"equilibrium\"\n",
                 "beam.toml:22: method = \"equilibrium\" needs values");
  measure("x,y,ux\n1,1,0\n");
  expect_refusal(bar, "dic.csv:1");
  measure("x,y,ux,uy\n1,1,0.01,-0.0025\n5,1,0,0\n");
  expect_refusal(bar, "dic.csv:3: the point at (5, 1) is outside the body");
  expect_refusal(replaced(bar, "ux = 0", "ux = \"measured\"") + "outside = \"drop\"\n",
                 "beam.toml:12: the node at (0, 0) is to take");
}

}  // namespace
}  // namespace fieldgrad
