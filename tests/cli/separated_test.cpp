#include "fieldgrad/io/npy.hpp"
#include "io/words.hpp"
#include "tests/cli/program.hpp"

namespace fieldgrad {
namespace {

using testing::HasSubstr;

// Its temperature is x (1 - x) / (2 k), which the nodes have exactly.
const std::string slab = R"(physics = "heat"
[grid]
cells = [10, 4, 3]
spacing = 0.1
[basis]
tolerance = 1e-5
[parameters]
k = [0.5, 8]
[[material]]
conductivity = "k"
[[fix]]
on = ["xmin", "xmax"]
temperature = 0
[[load]]
source = 1
[output]
probes = [[0.5, 0.1, 0.2]]
slices = [{ y = 0.25 }]
expand = true
)";

using SeparatedProgram = Program;

TEST_F(SeparatedProgram, WritesProbesSlicesAndAModelThatPredicts) {
  const Outcome outcome = run(slab);
  ASSERT_EQ(outcome.code, 0) << outcome.error;
  EXPECT_EQ(result()["converged"], true);
  EXPECT_NEAR(result()["parameters"]["k"]["value"], 2, 1e-12);
  EXPECT_NEAR(result()["probes"]["temperature"][0], 0.0625, 1e-6);
  EXPECT_NEAR(result()["heat_flows"][0], -0.12, 1e-9);
  const NdArray slice = read_npy(folder / "out/temperature_slice0.npy");
  EXPECT_EQ(slice.shape(), (Shape{4, 11}));
  EXPECT_NEAR(slice[12], 0.0225, 1e-6);
  EXPECT_EQ(read_npy(folder / "out/heat_flux.npy").shape(), (Shape{3, 4, 10, 3}));
  EXPECT_THAT(call("check beam.toml").out, HasSubstr("the material into 1 product"));

  const std::string table = call("predict out/model.safetensors x=0.5 y=0 z=0.3 k=1,5").out;
  EXPECT_THAT(table, testing::StartsWith("x,y,z,k,temperature,heat_flux_x,"));
  const auto rows =
      parse_numbers<double>(text_after(table, "d_temperature_d_k\n").value(), ",\n").value();
  ASSERT_EQ(rows.size(), 24U);
  EXPECT_NEAR(rows[12 + 4], 0.125 / 5, 1e-6);
  EXPECT_NEAR(rows[12 + 11], -0.125 / 25, 1e-6);
  for (const auto& [arguments, reason] : {std::pair{"x=0 y=0 z=0 k=9", "k = 9 is outside"},
                                          {"x=2 y=0 z=0 k=1", "x = 2 is outside"},
                                          {"x=0 y=0 z=0", "k is missing"},
                                          {"x=0 y=0 z=0 k=a", "\"k=a\" needs plain numbers"}}) {
    const Outcome refused = call(std::string("predict out/model.safetensors ") + arguments);
    EXPECT_EQ(refused.code, 2);
    EXPECT_THAT(refused.error, HasSubstr(reason));
    EXPECT_EQ(refused.out, "");
  }
}

TEST_F(SeparatedProgram, NeverPassesOffAPoorSolution) {
  const Outcome rough = run(cantilever + "[basis]\nmodes = 1\n");
  EXPECT_EQ(rough.code, 0);
  EXPECT_THAT(rough.out, HasSubstr("Not converged"));
  EXPECT_EQ(result()["converged"], false);
  EXPECT_EQ(run(cantilever + "[basis]\nmodes = 1\ntolerance = 1e-3\n").code, 3);
}

TEST_F(SeparatedProgram, RefusesBadInputAtItsLine) {
  for (const auto& [from, to, message] :
       {std::tuple{"[0.5, 8]", "[8, 0.5]", "beam.toml:8: k = [8, 0.5] must be"},
        {"tolerance = 1e-5", "modes = 0", "beam.toml:6: modes = 0"},
        {"tolerance = 1e-5", "modes = 2\norder = 4", "beam.toml:7: order = 4 needs"},
        {"{ y = 0.25 }", "{ y = 0.5 }", "beam.toml:18: y = 0.5 is outside"},
        {"0.1, 0.2]]", "0.1]]", "beam.toml:17: probes has shape"},
        {"conductivity = \"k\"", "void = true", "beam.toml:10: a separated solution"}}) {
    const Outcome outcome = run(replaced(slab, from, to));
    EXPECT_EQ(outcome.code, 2) << to;
    EXPECT_THAT(outcome.error, HasSubstr(message));
  }
}

TEST_F(SeparatedProgram, ChipShedsItsPower) {
  const Outcome outcome = call("run '" FIELDGRAD_EXAMPLES "/chip/problem.toml' --output out");
  ASSERT_EQ(outcome.code, 0) << outcome.error;
  EXPECT_NEAR(result()["applied_heat"], 50, 1e-9);
  EXPECT_NEAR(result()["convection_flows"][1], -50, 0.5);
}

}  // namespace
}  // namespace fieldgrad
