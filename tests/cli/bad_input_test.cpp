#include "fieldgrad/io/npy.hpp"
#include "tests/cli/program.hpp"

namespace fieldgrad {
namespace {

struct Fault {
  const char* name;
  const char *from, *to;  // A change to the cantilever.
  const char* message;
};

class BadInput : public Program, public testing::WithParamInterface<Fault> {};

TEST_P(BadInput, GetsOneMessageAndCodeTwo) {
  write_npy(folder / "turned.npy", NdArray({8, 3, 2}, std::vector(48, 1.0)));
  std::vector values(48, 1.0);
  values[9] = NAN;
  write_npy(folder / "nan.npy", NdArray({2, 3, 8}, values));
  values[9] = 0.5;
  write_npy(folder / "grey.npy", NdArray({2, 3, 8}, values));
  values[9] = 7;
  write_npy(folder / "labels.npy", NdArray({2, 3, 8}, values));
  std::ofstream(folder / "short.npy") << read("labels.npy").substr(0, 200);
  std::ofstream(folder / "scan.raw") << "12345";

  const Outcome outcome = run(replaced(cantilever, GetParam().from, GetParam().to));
  EXPECT_EQ(outcome.code, 2);
  EXPECT_THAT(outcome.error, testing::StartsWith(GetParam().message));
  EXPECT_EQ(std::ranges::count(outcome.error, '\n'), 1);
  EXPECT_FALSE(std::filesystem::exists(folder / "out"));
  EXPECT_EQ(call("check beam.toml").error, outcome.error);
}

constexpr const char* cells = "cells = [8, 3, 2]";

INSTANTIATE_TEST_SUITE_P(
    , BadInput,
    testing::Values(
        Fault{
            "UnknownKey", "spacing", "spaceing",
            "beam.toml:5: unknown key \"spaceing\" in grid; the nearest known key is \"spacing\""},
        Fault{"NotToml", "0.3", "0,3", "beam.toml:8: `nu = 0,3` is not valid TOML"},
        Fault{"UnknownPhysics", "elasticity", "elastic",
              "beam.toml:2: physics = \"elastic\" is unknown here; use one of heat, elasticity"},
        Fault{"NoSpacing", "spacing = 0.5", "", "beam.toml:3: spacing is missing from grid"},
        Fault{"NoCells", "3, 2]", "0, 2]", "beam.toml:4: cells = [8, 0, 2] must be at least 1"},
        Fault{"NoPlane", cells, "cells = [8, 3]", "beam.toml: a solid in 2D needs plane"},
        Fault{"MissingFile", "100", "{ file = \"E.npy\" }", "beam.toml:7: E.npy "},
        Fault{"TruncatedFile", "100", "{ file = \"short.npy\" }", "beam.toml:7: short.npy "},
        Fault{"RawOfWrongLength", "0.5", "0.5\nimage = \"scan.raw\"\ntype = \"uint8\"",
              "beam.toml:6: scan.raw has 5 bytes"},
        Fault{"WrongShape", "100", "{ file = \"turned.npy\" }",
              "beam.toml:7: turned.npy has shape (8, 3, 2), but E needs (2, 3, 8)"},
        Fault{"LabelWithoutMaterial", "0.5\n[[material]]",
              "0.5\nimage = \"labels.npy\"\n[[material]]\nlabel = 1",
              "beam.toml:6: there is no material for label 7, first met at (0.75, 0.75, 0.25); the "
              "image has 1, 7"},
        Fault{"Unsegmented", cells, "image = \"grey.npy\"",
              "beam.toml:4: the image holds 0.5 at (0.75, 0.75, 0.25), which is no label; if it "
              "holds grey"},
        Fault{"NegativeModulus", "100", "-5", "beam.toml:7: E = -5 must be positive"},
        Fault{"ZeroModulusSomewhere", "100", "\"x < 2\"",
              "beam.toml:7: E = 0 at (2.25, 0.25, 0.25), from \"x < 2\", must be positive"},
        Fault{"Incompressible", "0.3", "0.5", "beam.toml:8: nu = 0.5 must lie between -1 and 0.5"},
        Fault{"NoPoisson", "nu = 0.3", "", "beam.toml:6: nu is missing"},
        Fault{"NanNumber", "-1]", "nan]", "beam.toml:16: force = NaN must be a finite number"},
        Fault{"NanInArray", "100", "{ file = \"nan.npy\" }",
              "beam.toml:7: E = NaN at (0.75, 0.75, 0.25), from nan.npy, must be a finite number"},
        Fault{
            "IndefiniteStiffness", "E = 100\nnu = 0.3",
            "stiffness = "
            "[[1,2,0,0,0,0],[2,1,0,0,0,0],[0,0,1,0,0,0],[0,0,0,1,0,0],[0,0,0,0,1,0],[0,0,0,0,0,1]]",
            "beam.toml:7: stiffness gives a matrix that is not positive definite"},
        Fault{"AllVoid", "E = 100\nnu = 0.3", "void = true", "beam.toml:6: every cell is void"},
        Fault{"EmptySelection", "\"xmax\"", "{ where = \"x > 9\" }",
              "beam.toml:15: where = \"x > 9\" matches no node that touches material; the grid "
              "spans x from 0 to 4"},
        Fault{"EmptyRegion", "E = 100", "where = \"x > 9\"\nE = 100",
              "beam.toml:7: where = \"x > 9\" holds at no cell's centre"},
        Fault{"Contradiction", "[[load]]", "[[fix]]\non = \"ymin\"\nux = 1\n[[load]]",
              "beam.toml:16: ux = 1 contradicts ux = 0 (beam.toml:11) at the node (0, 0, 0)"},
        Fault{"FreeToMove", "uz = 0", "",
              "beam.toml:14: the body is free to move under its loads: no support stops its "
              "translation along z"},
        Fault{"LoadOfOtherPhysics", "force = [0, 0, -1]", "flux = 1",
              "beam.toml:16: flux is no load of this physics"},
        Fault{"ShortVector", "0, 0, -1", "0, -1",
              "beam.toml:16: force has 2 components, but a problem in 3D needs 3"},
        Fault{"UnreachableTolerance", "[grid]", "[solver]\ntolerance = 1e-20\n[grid]",
              "beam.toml:4: tolerance = 1e-20 must be"}),
    [](const auto& fault) { return fault.param.name; });

}  // namespace
}  // namespace fieldgrad
