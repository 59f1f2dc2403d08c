// Names stay text in every format that holds them. STL and SEG-Y files hold none.
#include "fieldgrad/fdrnn/classifier.hpp"
#include "fieldgrad/io/gmsh.hpp"
#include "fieldgrad/io/points.hpp"
#include "fieldgrad/io/safetensors.hpp"
#include "fieldgrad/io/vtu.hpp"
#include "fieldgrad/model/mesh_shapes.hpp"
#include "io/model_file.hpp"
#include "tests/cli/program.hpp"
#include "tests/io/sample_files.hpp"

namespace fieldgrad::samples {
namespace {

using testing::HasSubstr;

class UserText : public Program {
 protected:
  const std::string awkward = R"(="/><a>&amp;\",{0} %s $EndPhysicalNames é)";
  std::filesystem::path path = folder / "file";
  Mesh mesh = box_mesh({1}, {1}, Element::segment);
};

TEST_F(UserText, IsWellFormedXml) {
  for (const auto& [name, written] : std::map<std::string, std::string>{
           {"\"/><a&\n\1", "&#34;/&#62;&#60;a&#38;&#10; "},
           {"é€\U0001F600", "é€\U0001F600"},
           {"\xE9\"\xC3", "\uFFFD&#34;\uFFFD"},        // Latin-1, and a character cut short.
           {"\xC0\xBC", "\uFFFD\uFFFD"},               // An overlong <.
           {"\xED\xA0\x80", "\uFFFD\uFFFD\uFFFD"},     // A surrogate.
           {"\xEF\xBF\xBF", "\uFFFD\uFFFD\uFFFD"}}) {  // No character.
    VtuWriter writer(path, mesh, {{.name = name, .on_nodes = true, .vector = true}});
    writer.write({{2}, std::vector{1.0, 2.0}});
    writer.close();
    EXPECT_THAT(contents_of(path), HasSubstr(" Name=\"" + written + "\" "));
    EXPECT_THAT(contents_of(path), HasSubstr(" Vectors=\"" + written + "\">"));
  }
}

TEST_F(UserText, IsNoFormulaInATable) {
  write_table(path, {"=1+1", " @a", "-a", "+a\"", "-1", "a;=b", "a-b"}, {{0, 7}, Type::float64});
  EXPECT_EQ(contents_of(path), R"("'=1+1","' @a","'-a","'+a""",-1,"a;=b",a-b)"
                               "\n");
}

TEST_F(UserText, IsNoFormulaInAPrediction) {
  write_design(path, {{"=a", "@\"b"},
                      {{5, 6}, std::vector<std::uint8_t>(30)},
                      {343, 171},
                      0.01,
                      3000,
                      {0, 0.02},
                      {{0.01, 0.02}, {0.05, 0.02}}});
  write_wav(folder / "=1,2.wav", {{0, 0.5, -0.5, 0}, 8000});
  EXPECT_THAT(call("predict file =1,2.wav --device cpu").out,
              testing::StartsWith(R"(file,predicted,"p_=a","p_@""b")"
                                  "\n"
                                  R"("'=1,2.wav","'=a",)"));
}

TEST_F(UserText, CannotEnterAPredictionAsAParameterOfAForgedSurrogate) {
  write_model(path, {"surrogate", 1},
              {{{"parameter0", {{3}, std::vector{0.0, 1.0, 0.0}}}}, {{"parameter0", "=a"}}});
  EXPECT_THAT(call("predict file a=1").error, HasSubstr("cannot name a parameter"));
}

TEST_F(UserText, ComesBackFromGmshAndSafetensors) {
  mesh.groups[0].name = awkward;
  write_gmsh(path, mesh);
  EXPECT_EQ(std::ranges::count(read_gmsh(path).groups, awkward, &MeshGroup::name), 1);

  const std::string text = awkward + std::string("\n\0\1", 3);
  write_safetensors(path, {{{text, scrambled({1}, Type::int8)}}, {{text, text}}});
  EXPECT_TRUE(read_safetensors(path).arrays.contains(text));
  EXPECT_EQ(read_safetensors(path).metadata[text], text);
}

TEST_F(UserText, ComesBackFromTheResultsOfAMesh) {
  std::ranges::find(mesh.groups, "xmin", &MeshGroup::name)->name = awkward;
  write_gmsh(folder / "a.msh", mesh);
  save(folder / "\"\xE9<{}.toml", R"(physics = "heat"
mesh = { file = "a.msh" }
material = { conductivity = 1 }
fix = { temperature = 1, on = ')" + awkward +
                                      "' }");
  const Outcome outcome = call("run '\"\xE9<{}.toml' --output out");
  ASSERT_EQ(outcome.code, 0) << outcome.error;
  EXPECT_TRUE(result().contains("fieldgrad"));
  EXPECT_THAT(read("out/fields.vtu"), testing::Not(HasSubstr("<a>")));
}

}  // namespace
}  // namespace fieldgrad::samples
