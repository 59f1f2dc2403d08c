// Small files that claim much, and large ones that say little.
#include <fmt/format.h>

#include "fieldgrad/fdrnn/classifier.hpp"
#include "fieldgrad/io/gmsh.hpp"
#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/safetensors.hpp"
#include "fieldgrad/model/mesh_shapes.hpp"
#include "fieldgrad/surrogate/neural_ode.hpp"
#include "io/model_file.hpp"
#include "tests/cli/program.hpp"
#include "tests/io/sample_files.hpp"

namespace fieldgrad::samples {
namespace {

using testing::HasSubstr;

std::string repeated(const std::string& text, int count) {
  std::string all;
  for (int n = 0; n < count; ++n) all += text;
  return all;
}

class Limits : public Program {
 protected:
  void expect_refused(const std::string& problem, const std::string& cause) const {
    const Outcome outcome = run(problem);
    EXPECT_EQ(outcome.code, 2);
    ASSERT_LT(outcome.error.size(), 500);
    EXPECT_THAT(outcome.error, HasSubstr(cause));
  }

  // With the checksum that the change needs.
  void forge(const std::function<void(Archive&)>& change) const {
    Archive archive = read_safetensors(path);
    change(archive);
    const std::string kind = archive.metadata["kind"];
    write_model(path, {kind.c_str(), 1}, archive);
  }

  std::filesystem::path path = folder / "file";
};

TEST_F(Limits, RefuseDeepProblemFiles) {
  const std::string key = repeated("a.", 100'000) + "a";
  for (const std::string& text :
       {key + " = 1", "[" + key + "]", "b = { " + key + " = 1 }", repeated("'.' . ", 100'000),
        R"(b = { c = """\""""", )" + key + " = 1 }", R"(b = { c = '\', )" + key + " = 1 }"})
    expect_refused("# It's\n" + text, "beam.toml:2: a problem file may have at most 32 parts");
  expect_refused("a = " + repeated("[", 100'000), "32 levels");
  expect_refused("a = " + repeated("{ a = ", 100'000), "32 levels");
}

TEST_F(Limits, CountNothingInCommentsStringsOrNumbers) {
  const std::string many = repeated("[{.", 50);
  expect_refused(fmt::format("# {0}\na = [\"\\\"{0}\", '{0}', '''\n{0}''', {1}]", many,
                             repeated("[0.5],\n", 200'001)),
                 "unknown key \"a\"");
}

TEST_F(Limits, RefuseLongListsAndExpressions) {
  expect_refused(cantilever + repeated("[[material]]\n", 1'000'000), "200,000 tables");
  expect_refused(cantilever + repeated("[[fix]]\n", 100'000), "100,001 items");
  expect_refused(replaced(cantilever, "E = 100", "conductivity = [" + repeated("1,", 50'000) + "]"),
                 "one number for each axis");
  expect_refused(replaced(cantilever, "100", '"' + repeated("x+", 100'000) + "1\""),
                 "200,001 characters");
  expect_refused(replaced(cantilever, "solve", "identify") +
                     repeated("[[material]]\nE = { unknown = 'constant', start = 1 }\n", 5001),
                 "5,000 unknowns");
  expect_refused(replaced(cantilever, "100", R"("1\u0000 + 2")"), "NUL");
}

TEST_F(Limits, RefuseASurveyThatMultiplies) {
  const std::string survey = R"(physics = "acoustic"
grid = { points = [9, 9], spacing = 1 }
wave = { step = 1, samples = 1 }
[[shot]]
sources = { from = [1, 1], to = [2, 2], count = 10000 }
receivers = { from = [1, 1], to = [2, 2], count = 10000 }
separate = true
)";
  expect_refused(survey, "the limit is 20,000,000");
  expect_refused(replaced(survey, "[1, 1]", "[1, 1, 1, 1]"), "more numbers than there are axes");
}

TEST_F(Limits, KeepControlCharactersOutOfAMessage) {
  expect_refused("a = 1\rb = 2\r", "beam.toml:1: this is not valid TOML");
}

TEST_F(Limits, RefuseShapesThatNoBytesVouchFor) {
  const auto refused = [&](const std::string& shape, const std::string& cause) {
    const std::string text = "{'descr':'<f8','fortran_order':False,'shape':(" + shape + ")}";
    save(path, std::string("\x93NUMPY\1\0\0\2", 10) + fmt::format("{:520}", text));
    return refuses([&] { read_npy(path); }, {path, cause});
  };
  EXPECT_TRUE(refused(repeated("1,", 65), "65 axes"));
  EXPECT_TRUE(refused("1000000000000,0", "empty array"));
  EXPECT_TRUE(refused(repeated("1000000000000000000,", 20) + "0", "empty array"));
}

TEST_F(Limits, RefuseADeepHeaderButNotBracketsInText) {
  save(path, std::string("\0\0\1\0\0\0\0\0", 8) + repeated("[", 1 << 16));
  EXPECT_TRUE(refuses([&] { read_safetensors(path); }, {path, "nested over 16"}));
  const std::string text = '"' + repeated("[", 99);
  write_safetensors(path, {.metadata = {{"a", text}}});
  EXPECT_EQ(read_safetensors(path).metadata["a"], text);
}

TEST_F(Limits, RefuseAPackedImageThatClaimsATerabyte) {
  const std::string head =
      "NDims = 3\nDimSize = 10000 10000 10000\nCompressedData = True\nElementType = MET_UCHAR\n"
      "ElementDataFile = LOCAL\n";
  EXPECT_TRUE(image_refused(save(folder / "a.mha", head + deflated("a")), {"truncated"}));
}

TEST_F(Limits, RefuseAnEntityInThousandsOfGroups) {
  std::string tags;
  for (int tag = 1; tag <= 2000; ++tag) tags += fmt::format(" {}", tag);
  save(path,
       "$MeshFormat\n4.1 0 8\n$EndMeshFormat\n$Entities\n1 0 0 0\n1 0 0 0 2000" + tags + "\n");
  EXPECT_TRUE(refuses([&] { read_gmsh(path); }, {path, "1,000 physical groups"}));
}

TEST_F(Limits, NumberElementsAfreshIfNoneIsLeftAboveTheirs) {
  Mesh mesh = box_mesh({2}, {1}, Element::segment);
  mesh.node_numbers = {std::numeric_limits<Index>::max(), 0, 0};
  write_gmsh(path, mesh);
  EXPECT_THAT(read_gmsh(path).node_numbers, testing::ElementsAre(1, 2, 3));
}

TEST_F(Limits, RefuseASoundFarBelowADesignAndADesignWithoutAFrequency) {
  const Design design{{"a", "b"},
                      {{5, 6}, std::vector<std::uint8_t>(30)},
                      {343, 171},
                      0.01,
                      3000,
                      {0, 0},
                      {{0.04, 0.01}, {0.04, 0.03}}};
  EXPECT_TRUE(refuses([&] { design.drive({{0, 1, 0}, 1}); }, {"rate 1,", "at least 30"}));
  write_design(path, design);
  forge([](Archive& archive) { archive.arrays["highest_frequency"].values<double>()[0] = -1; });
  EXPECT_TRUE(refuses([&] { read_design(path); }, {path, "damaged"}));
}

TEST_F(Limits, RefuseANeuralOdeWhoseGridIsNotItsNetworks) {
  const NdArray states({8, 3, 1, 6}, entries_of(scrambled({144}, Type::uint8)));
  plan_neural_ode({states, {0, 1, 2}}, Device::cpu()).first.save(path);
  forge([](Archive& archive) { archive.arrays["state"].values<Index>()[1] = Index{1} << 60; });
  EXPECT_TRUE(refuses([&] { NeuralOde::load(path, Device::cpu()); }, {path, "\"input\""}));
}

}  // namespace
}  // namespace fieldgrad::samples
