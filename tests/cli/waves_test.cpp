#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/segy.hpp"
#include "tests/cli/program.hpp"

namespace fieldgrad {
namespace {

using testing::HasSubstr;
using WaveProgram = Program;

const std::string survey = R"(physics = "acoustic"
grid = { points = [41, 31], spacing = 10, origin = [500000, 0] }
material = [{ velocity = 2100 }]
output = { formats = ["npy", "segy", "png"], snapshots = 50 }
[wave]
step = 0.002
samples = 150
wavelet = { ricker = 14 }
free = "ymin"
[[shot]]
sources = { from = [500100, 25], to = [500300, 25], count = 2 }
separate = true
receivers = { from = [500000, 15], to = [500400, 15], count = 9 }
[[shot]]
sources = [{ at = [500200, 200], size = [30, 0], delay = 0.01 }]
receivers = [500010, 100]
)";

const std::string inversion = R"(task = "identify"
physics = "acoustic"
grid = { points = [41, 31], spacing = 10, origin = [500000, 0] }
material = [{ velocity = { unknown = "constant", start = 2000, bounds = [1900, 2200] } }]
wave = { wavelet = { ricker = 14 }, free = "ymin" }
measured = { traces = "seen.sgy" }
)";

TEST_F(WaveProgram, InvertsItsOwnSegyWithTheFilesGeometry) {
  ASSERT_EQ(run(survey).code, 0);
  const NdArray traces = read_npy(folder / "out/traces.npy");
  ASSERT_EQ(traces.shape(), (Shape{3, 9, 150}));
  EXPECT_TRUE(std::isnan(traces[traces.size() - 1]));
  EXPECT_EQ(read_npy(folder / "out/snapshots.npy").shape(), (Shape{3, 3, 31, 41}));
  Segy segy = read_segy(folder / "out/traces.sgy");
  segy.traces.back().dead = true;  // The file does not say how wide or late its source is.
  write_segy(folder / "seen.sgy", segy);

  const Outcome outcome = run(inversion);
  ASSERT_EQ(outcome.code, 0) << outcome.error;
  EXPECT_NEAR(result()["materials"][0]["velocity"], 2100, 0.05);
  EXPECT_FALSE(results().contains("checkpoint.safetensors"));

  for (const auto& [from, to, message] : std::vector<std::array<std::string, 3>>{
           {"wave = {", "wave = { step = 0.004,", "0.002 apart, but step = 0.004"},
           {"wave = {", "wave = { samples = 200,", "150 samples, but samples = 200"},
           {"500000, 0", "0, 0",
            "spans x from 0 to 400, y from 0 to 300; the sources span x from 500100 to 500300"},
           {"measured", "shot = [{ sources = [500100, 20], receivers = [500200, 20] }]\nmeasured",
            "it has 19 traces"}}) {
    const Outcome refused = run(replaced(inversion, from, to));
    EXPECT_EQ(refused.code, 2);
    EXPECT_THAT(refused.error, HasSubstr(message));
  }
}

TEST_F(WaveProgram, FitsASolidToComponentsOrToOneFromSegy) {
  const std::string solid = R"(physics = "elastic-wave"
grid = { points = [41, 31], spacing = 10 }
material = [{ vp = 3000, vs = 1600, density = 2000 }, { where = "x > 300 && y > 200", void = true }]
wave = { step = 0.001, samples = 250, wavelet = { ricker = 12 }, free = "ymin", force = [0, 1] }
)",
                    shots = R"([[shot]]
sources = [100, 0]
receivers = { from = [0, 0], to = [400, 0], count = 5 }
)";
  ASSERT_EQ(
      run(solid + "output = { formats = ['npy', 'segy', 'png'], snapshots = 100 }\n" + shots).code,
      0);
  EXPECT_EQ(read_npy(folder / "out/traces.npy").shape(), (Shape{1, 5, 250, 2}));
  EXPECT_EQ(read_npy(folder / "out/snapshots.npy").shape(), (Shape{1, 3, 31, 41, 2}));
  EXPECT_TRUE(results().contains("gather_y.png"));
  for (const char* name : {"traces.npy", "traces_y.sgy"})
    std::filesystem::copy(folder / "out" / name, folder / name);

  const std::string fit =
      "task = 'identify'\n" + replaced(solid, "1600", "{ unknown = 'constant', start = 1650 }");
  const std::string from_segy = fit + "measured = { traces = 'traces_y.sgy' }\n";
  const std::string from_array = fit + "measured = { traces = 'traces.npy' }\n" + shots;
  for (const std::string& text :
       {from_array, replaced(from_segy, "force", "direction = [0, 1], force")}) {
    const Outcome outcome = run(text);
    ASSERT_EQ(outcome.code, 0) << outcome.error;
    EXPECT_NEAR(result()["materials"][0]["vs"], 1600, 0.05);
  }
  EXPECT_THAT(run(from_segy).error, HasSubstr("holds one component"));
}

TEST_F(WaveProgram, NamesTheLineOfBadInput) {
  for (const auto& [from, to, message] : std::vector<std::array<std::string, 3>>{
           {"[500010, 100]", "[500010, 400]", "beam.toml:16: receiver 0 of shot 2"},
           {"2100", "-1", "beam.toml:3: velocity = -1"},
           {"\"ymin\"", "\"zmin\"", "beam.toml:9"},
           {"ricker = 14", "ricker = 14, burst = 3", "beam.toml:8"},
           {"physics", "task = \"solve\"\nphysics", "is not for waves"}}) {
    const Outcome outcome = run(replaced(survey, from, to));
    EXPECT_EQ(outcome.code, 2);
    EXPECT_THAT(outcome.error, HasSubstr(message));
  }
}

}  // namespace
}  // namespace fieldgrad
