#include "tests/cli/program.hpp"

namespace fieldgrad {
namespace {

using testing::HasSubstr;
using MaterialProgram = Program;

const std::string example = FIELDGRAD_EXAMPLES "/material-network/";

const std::string layers = R"(task = "train"
model = "material-network"
physics = "elasticity"
plane = "stress"
[grid]
cells = [4, 2]
spacing = 1
[[material]]
[[material]]
where = "x > 1"
[training]
samples = 8
)";

TEST_F(MaterialProgram, TrainsTheExampleAndPredictsWithIt) {
  const Outcome trained = call("run '" + example + "problem.toml' --output out");
  ASSERT_EQ(trained.code, 0) << trained.error;
  EXPECT_LT(result()["test"]["mean_error"], 0.01);
  EXPECT_TRUE(results().contains("test_errors.png"));
  EXPECT_THAT(call("predict out/model.safetensors '" + example + "elastic.toml'").out,
              testing::StartsWith("stiffness,xx,yy,xy\nxx,7."));
  const std::string table = call("predict out/model.safetensors '" + example + "cycle.toml'").out;
  EXPECT_THAT(table, testing::StartsWith("step,strain_xx,strain_yy,strain_xy,stress_xx,"));
  EXPECT_THAT(table, HasSubstr("\n150,-0.01,"));
}

TEST_F(MaterialProgram, NamesTheLineOfEachMistake) {
  EXPECT_THAT(run(layers + "contrast = [10, 1]").error, HasSubstr("beam.toml:13: contrast is 1"));
  EXPECT_THAT(run(replaced(layers, "\"elasticity", "\"heat")).error, HasSubstr("beam.toml:3"));
  ASSERT_EQ(run(layers).code, 0);
  EXPECT_THAT(call("check beam.toml").out, HasSubstr("25% and 75%"));

  const auto refused = [&](const std::string& more, int code, const std::string& words) {
    std::ofstream(folder / "phases.toml")
        << "[[material]]\nE = 1\nnu = 0\n[[material]]\nE = 3\nnu = 0\n" + more;
    const Outcome outcome = call("predict out/model.safetensors phases.toml");
    EXPECT_EQ(outcome.code, code);
    EXPECT_THAT(outcome.error, HasSubstr(words));
    EXPECT_EQ(outcome.out, "");
  };
  refused("label = 1", 2, "phases.toml:7: a network has no cells");
  refused("plasticity = { yeild_stress = 1 }", 2, "nearest known key is \"yield_stress\"");
  refused("[[material]]", 2, "give two");
  refused("[[path]]\nstrain = 0.1", 2, "phases.toml:8");
  refused("plasticity = { yield_stress = 0.01 }\n[[path]]\nstress = { xy = 0.1 }", 3,
          "phases.toml:8: step 3 finds no equilibrium");
}

}  // namespace
}  // namespace fieldgrad
