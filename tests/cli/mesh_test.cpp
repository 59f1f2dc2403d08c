#include "fieldgrad/io/gmsh.hpp"
#include "fieldgrad/io/npy.hpp"
#include "tests/cli/program.hpp"

namespace fieldgrad {
namespace {

using testing::HasSubstr;
using MeshProgram = Program;

const std::string built_in = "shape = \"l-shape\"\ncells = [8, 8]\nsize = [2, 2]\n";
const std::string plate = R"(task = "adapt"
physics = "heat"
[mesh]
)" + built_in + R"([[material]]
label = "Body"
conductivity = 1
[[fix]]
on = "notch"
temperature = 0
[[load]]
source = 1
)";

TEST_F(MeshProgram, SolvesAgainOnTheMeshThatItAdapted) {
  ASSERT_EQ(run(plate).code, 0);
  const nlohmann::json adapted = result();
  EXPECT_LT(adapted["after"]["estimated_error"], adapted["before"]["estimated_error"]);
  for (const char* name : {"mesh_before.png", "mesh_after.png", "fields.vtu"})
    EXPECT_TRUE(results().contains(name));
  EXPECT_THAT(
      read_npy(folder / "out/nodes.npy").values<double>(),
      testing::ElementsAreArray(read_gmsh(folder / "out/adapted.msh").nodes.values<double>()));

  const std::string again = replaced(plate, built_in, "file = \"out/adapted.msh\"\n");
  EXPECT_THAT(run(again).error, HasSubstr("input"));
  ASSERT_EQ(run(replaced(again, "adapt\"", "solve\"")).code, 0);
  EXPECT_NEAR(result()["potential_energy"], adapted["potential_energy"], 1e-12);
  EXPECT_TRUE(results().contains("adapted.msh"));
}

TEST_F(MeshProgram, IdentifiesABarFromATableOfPoints) {
  std::ofstream(folder / "u.csv") << "x,u\n0.25,0.0125\n0.5,0.025\n0.9,0.045\n";
  const Outcome outcome = run(R"(task = "identify"
physics = "elasticity"
area = 4
mesh = { shape = "box", cells = [5], size = [1] }
material = [{ E = { unknown = "constant", start = 1 } }]
fix = [{ on = "xmin", ux = 0 }]
load = [{ on = "xmax", force = [10] }]
measured = { points = "u.csv" }
)");
  ASSERT_EQ(outcome.code, 0) << outcome.error;
  EXPECT_NEAR(result()["materials"][0]["E"], 50, 1e-6);
}

TEST_F(MeshProgram, NamesTheLineOfABadKey) {
  for (const auto& [from, to, message] : std::vector<std::array<std::string, 3>>{
           {"\"notch\"", "\"wall\"", "beam.toml:11: on = \"wall\" is no group"},
           {"[8, 8]", "[7, 8]", "beam.toml:3"},
           {"\"adapt\"", "\"homogenize\"", "takes a [grid]"},
           {"[mesh]", "area = 2\n[mesh]", "is for a bar"},
           {"[[load]]", "[exact]\ntemperature = \"q\"\n[[load]]", "beam.toml:13"}}) {
    const Outcome outcome = run(replaced(plate, from, to));
    EXPECT_EQ(outcome.code, 2);
    EXPECT_THAT(outcome.error, HasSubstr(message));
  }
}

}  // namespace
}  // namespace fieldgrad
