// Each task under signals, a full disk and a cap on memory.
#include <chrono>
#include <cmath>
#include <csignal>
#include <random>

#include "fieldgrad/io/npy.hpp"
#include "tests/cli/program.hpp"
#include "tests/fdrnn/sounds.hpp"

namespace fieldgrad {
namespace {

using testing::HasSubstr;

struct Work {
  const char* name;
  std::string problem;
  /// If it is to predict from the problem's model.
  std::string inputs{};
};

const std::string plate = R"(physics = "heat"
fix = [{ on = ["xmin", "ymin"], temperature = 0 }]
load = [{ source = 1 }]
)";
const std::string grid = plate + "grid = { cells = [12, 12], spacing = 1 }\n";
const std::string mesh = plate + "mesh = { shape = 'box', cells = [12, 12], size = [1, 1] }\n";
const std::string known = "material = [{ conductivity = 2 }]\n";
const std::string family =
    "parameters.k = [1, 5]\nmaterial = [{ conductivity = 1 }, { where = 'x < 3', conductivity = "
    "'k' }]\n";
const std::string survey = R"(physics = "acoustic"
grid = { points = [21, 21], spacing = 10 }
wave = { step = 0.002, samples = 100, wavelet = { ricker = 14 } }
shot = [{ sources = [50, 50], receivers = [[150, 150], [150, 50]] }]
)";
const std::string surrogate = "task = 'train'\n" + grid + family +
                              "training = { samples = 20, test_samples = 4, steps = 50 }";
const std::string ode = R"(task = "train"
model = "neural-ode"
trajectories = { states = "states.npy", step = 0.1 }
network.layers = [8]
training.epochs = 10)";

class Trouble : public Program, public testing::WithParamInterface<Work> {
 protected:
  void SetUp() override {
    const auto wavy = [&](const char* name, const Shape& shape) {
      const NdArray values(shape, Type::float64);
      for (Index n = 0; n < values.size(); ++n)
        values.values<double>()[n] = 1 + 0.01 * std::sin(0.1 * static_cast<double>(n));
      write_npy(folder / name, values);
    };
    wavy("field.npy", {13, 13});
    wavy("traces.npy", {1, 2, 100});
    wavy("states.npy", {10, 8, 1});
    wavy("starts.npy", {100, 1});
    std::filesystem::create_directory(folder / "sounds");
    for (int n = 0; n < 4; ++n)
      write_wav(folder / "sounds" / (std::string{"ab"[n % 2], '_', "01"[n / 2]} + ".wav"),
                chord(700 + 1000 * (n % 2), n, 8000));

    std::ofstream(folder / "work.toml") << GetParam().problem;
    if (!GetParam().inputs.empty()) {
      ASSERT_EQ(call("run work.toml --output trained").code, 0);
    }
    const auto start = std::chrono::steady_clock::now();
    const Outcome outcome = work("");
    seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    ASSERT_EQ(outcome.code, 0) << outcome.error;
    // A fit that has spent its budget would go on from there.
    std::filesystem::remove(folder / "out/checkpoint.safetensors");
  }

  Outcome work(const std::string& before) const {
    const std::string& inputs = GetParam().inputs;
    return call((inputs.empty() ? "run work.toml" : "predict trained/model.safetensors " + inputs) +
                    " --device cpu --output out",
                "export OMP_NUM_THREADS=1; " + before);
  }

  /// Without what differs between runs, or is kept for the next.
  std::map<std::string, std::string> lasting_results() const {
    auto files = results();
    files.at("result.json") = result()["files"].dump();
    std::erase_if(files, [](const auto& file) {
      return file.first.starts_with(".fieldgrad-") || file.first.starts_with("checkpoint");
    });
    return files;
  }

  double seconds = 0;
};

TEST_P(Trouble, LeavesEarlierResultsWholeAndEndsAsAnUnbrokenRunDoes) {
  const auto before = lasting_results();
  const std::string manifest = read("out/result.json");
  const Outcome full = work("ulimit -f 1;");
  EXPECT_EQ(full.code, 4);
  EXPECT_THAT(full.error, HasSubstr("cannot be written: File too large"));
  EXPECT_EQ(read("out/result.json"), manifest);
  EXPECT_TRUE(lasting_results() == before);
  std::filesystem::remove(folder / "out/checkpoint.safetensors");

  // Wherever a signal falls, even after the end, the same must hold.
  std::mt19937 random(GetParam().problem.size());
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    const double delay = seconds * (0.1 + 0.6 * static_cast<double>(random()) * 0x1p-32);
    const Outcome stopped = work("timeout --preserve-status --foreground -s " +
                                 std::to_string(signal) + " " + std::to_string(delay));
    EXPECT_THAT(stopped.code, testing::AnyOf(128 + signal, 0)) << stopped.error;
    EXPECT_TRUE(lasting_results() == before) << signal;
  }
  EXPECT_EQ(work("").code, 0);
  EXPECT_TRUE(lasting_results() == before);
  EXPECT_THAT(results(), testing::Not(testing::Contains(testing::Key(testing::StartsWith(".")))));
}

TEST_F(Program, LeavesEarlierResultsWholeUnderAnyCapOnMemory) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer needs terabytes of address space";
#endif
  const std::string on_grid = replaced(grid, "12, 12", "500, 300") + known;
  for (const std::string& problem : {on_grid, replaced(mesh, "12, 12", "150, 100") + known}) {
    ASSERT_EQ(run(grid + known).code, 0);
    const auto before = results();
    int refusals = 0;
    for (int cap = 20'000; cap < 10'000'000; cap += cap / 8) {
      const std::string limit = "export OMP_NUM_THREADS=2; ulimit -v " + std::to_string(cap) + ";";
      if (refusals == 0 && call("--version", limit).code != 0) continue;  // It cannot even load.
      std::ofstream(folder / "large.toml") << problem;
      const Outcome outcome = call("run large.toml --device cpu --output out", limit);
      if (outcome.code == 0) break;
      ASSERT_EQ(outcome.code, 4) << cap << ": " << outcome.error;
      EXPECT_THAT(outcome.error, HasSubstr("memory"));
      EXPECT_TRUE(results() == before);
      ++refusals;
    }
    EXPECT_GT(refusals, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(
    , Trouble,
    testing::Values(
        Work{"Mesh", mesh + known},
        Work{"Adapt", "task = 'adapt'\noptimizer.iterations = 10\n" + mesh + known},
        Work{"Homogenize",
             "task = 'homogenize'\nphysics = 'heat'\ngrid = { cells = [12, 12], spacing = 1 "
             "}\noutput.fields = ['heat_flux']\n" +
                 known},
        Work{"Separated", grid + family + "basis.tolerance = 1e-3"},
        Work{"Optimize",
             "task = 'optimize'\ndesign.volume = 0.4\noptimizer.iterations = 30\n" + grid + known},
        Work{"Identify",
             "task = 'identify'\nmeasured.temperature = 'field.npy'\noptimizer.iterations = "
             "20\nmaterial = [{ conductivity = { unknown = 'field', start = 1 } }]\n" +
                 grid},
        Work{"Waves", survey + "material = [{ velocity = 2000 }]"},
        Work{
            "Inversion",
            "task = 'identify'\nmeasured.traces = 'traces.npy'\noptimizer.iterations = 8\nmaterial "
            "= [{ velocity = { unknown = 'field', start = 2000, bounds = [1800, 2300] } }]\n" +
                survey},
        Work{"Classifier",
             "task = 'train'\nphysics = 'acoustic'\nrecordings = { train = 'sounds' }\ndesign.size "
             "= 0.7\noptimizer.iterations = 2"},
        Work{"Surrogate", surrogate}, Work{"SurrogatePrediction", surrogate, "k=1,2,3"},
        Work{"Ode", ode}, Work{"OdePrediction", ode, "starts.npy"}),
    [](const auto& work) { return work.param.name; });

}  // namespace
}  // namespace fieldgrad
