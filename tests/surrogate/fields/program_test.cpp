#include "tests/cli/program.hpp"

#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/safetensors.hpp"
#include "fieldgrad/io/table.hpp"
#include "io/model_file.hpp"
#include "tests/surrogate/fields/families.hpp"

namespace fieldgrad {
namespace {

using testing::HasSubstr;

const std::string plate = R"(task = "train"
physics = "elasticity"
plane = "stress"
thickness = "t"
[parameters]
t = [1, 2]
E = [100, 200]
e = [1, 3]
across = "E / 1E1"
[grid]
cells = [2, 2]
spacing = ["e / 2", 0.5]
[[material]]
orthotropic = { E1 = "E", E2 = "across", nu12 = 0.25, G12 = 5 }
[[fix]]
on = "xmin"
ux = 0
[[fix]]
on = "ymin"
uy = 0
[[load]]
on = "xmax"
force = [6, 0]
[training]
samples = 100
test_samples = 10
steps = 300
)";

class SurrogateProgram : public Program {
 protected:
  Outcome predict(const std::string& arguments) const {
    return call("predict out/model.safetensors " + arguments);
  }

  Outcome predict_table(const std::string& text) const {
    std::ofstream(folder / "rows.csv") << text;
    return predict("rows.csv");
  }
};

TEST_F(SurrogateProgram, PredictsFromListsAndTablesAsTheyAreSaved) {
  ASSERT_EQ(run(plate).code, 0);
  EXPECT_LT(result()["smape"]["von_mises"], 1e-6);
  EXPECT_TRUE(results().contains("worst_error.png"));
  const Outcome plain = predict("t=1.5 E=160 e=2,3 --output fields");
  const NdArray table = read_table(folder / "stdout", {"max_displacement_x", "max_von_mises"});
  EXPECT_NEAR(table[0], 6 * 2 / (1.5 * 160), 1e-4);
  EXPECT_NEAR(table[3], 6 / 1.5, 1e-5);
  EXPECT_EQ(read_npy(folder / "fields/displacement.npy").shape(), (Shape{2, 3, 3, 2}));
  EXPECT_EQ(read_npy(folder / "fields/nodes.npy")[34], 3);
  for (const char* text :
       {"E,e,t\n160,2,1.5\n160,3,1.5\n",
        "\xEF\xBB\xBFMy designs\r\n\r\nname;T [mm];E (MPa);e\r\na;1,5;160;2\r\n;;;\r\nb;1,5;160;3"})
    EXPECT_EQ(predict_table(text).out, plain.out);
  EXPECT_EQ(predict("t=1.5 E=160 e=2 --output fields").code, 0);
  EXPECT_THAT(read("fields/fields.vti"), HasSubstr("von_mises"));

  EXPECT_THAT(predict_table("E,t\n160,1.5\n").error, HasSubstr("no column is named e"));
  EXPECT_THAT(predict_table("E,e,t\n160,2,1.5\n160,,1.5\n").error, HasSubstr("rows.csv:3"));
  const Outcome outside = predict("t=1.5 E=400 e=2");
  EXPECT_EQ(outside.code, 2);
  EXPECT_EQ(outside.out, "");
  EXPECT_THAT(outside.error, HasSubstr("E = 400 is outside the trained range"));
  EXPECT_EQ(predict("t=1.5 E=400 e=2 --extrapolate").code, 0);
  const auto before = results();
  EXPECT_EQ(predict("t=1.5 E=160 e=2 --output out").code, 2);
  EXPECT_EQ(results(), before);
}

TEST_F(SurrogateProgram, KeepsEarlierResultsAndTheBestModelWhenItDiverges) {
  ASSERT_EQ(run(plate).code, 0);
  const std::string model = read("out/model.safetensors");
  EXPECT_EQ(run(plate + "rate = 1e5").code, 3);
  EXPECT_EQ(read("out/model.safetensors"), model);
  EXPECT_EQ(call("predict out/last-converged/model.safetensors t=1 E=100 e=1").code, 0);
  ASSERT_EQ(run(plate).code, 0);
  EXPECT_EQ(read("out/model.safetensors"), model);
}

TEST_F(SurrogateProgram, RefusesAModelWithAnyPartChangedOrMissing) {
  const std::filesystem::path file = folder / "model.safetensors";
  const Surrogate model = train_surrogate(hanging_bar(), Device::cpu(), quick(5)).model;
  model.save(file);
  const NdArray row = one_row({2, 3, 1});
  EXPECT_THAT(Surrogate::load(file).predict(row).at(Field::displacement)[3],
              testing::DoubleNear(model.predict(row).at(Field::displacement)[3], 1e-4));
  const Archive whole = read_safetensors(file);
  for (const auto& [name, array] : whole.arrays) {
    Archive damaged = whole;
    damaged.arrays[name] = {{1, 1, 1}, std::vector{-7.0}};
    write_safetensors(file, damaged);
    EXPECT_THAT([&] { Surrogate::load(file); }, throws("checksum")) << name;
    write_model(file, {"surrogate", 1}, damaged);
    EXPECT_THAT([&] { Surrogate::load(file); }, throws("is damaged")) << name;
  }
  write_model(file, {"surrogate", 2}, whole);
  EXPECT_THAT([&] { Surrogate::load(file); }, throws("format version"));
}

// Half of each published figure, or of the better one, with an eighth of the samples.
TEST_F(SurrogateProgram, ExamplesBeatThePublishedErrors) {
  const std::map<std::string, std::map<std::string, double>> published{
      {"wire", {{"displacement", 6.9}}},
      {"dam", {{"temperature", 7.1}}},
      {"cantilever", {{"stress_xx", 4.3}, {"displacement_x", 2.78}}},
      {"beam", {{"stress_xx", 3.73}, {"stress_yy", 3.94}, {"displacement_y", 2.48}}},
      {"notch", {{"von_mises", 1.21}, {"displacement_y", 4.43}}}};
  for (const auto& [name, figures] : published) {
    const std::string text = read(FIELDGRAD_EXAMPLES "/surrogate-" + name + "/problem.toml");
    const Outcome outcome = run(replaced(text, "samples = 16000\ntest_samples = 4000",
                                         "samples = 2000\ntest_samples = 500\nsteps = 1000"));
    ASSERT_EQ(outcome.code, 0) << outcome.error;
    for (const auto& [field, percent] : figures)
      EXPECT_LT(result()["smape_free"][field], percent / 200) << name << ' ' << field;
  }
}

}  // namespace
}  // namespace fieldgrad
