#include <fmt/format.h>
#include <sched.h>

#include "fieldgrad/io/npy.hpp"
#include "tests/cli/program.hpp"

#ifndef FIELDGRAD_MPIEXEC
#define FIELDGRAD_MPIEXEC ""
#endif

namespace fieldgrad {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::StartsWith;

const std::string survey = R"(physics = "acoustic"
grid = { points = [41, 31], spacing = 10 }
material = [{ velocity = "2100 + y" }]
wave = { step = 0.002, samples = 150, wavelet = { ricker = 14 } }
[[shot]]
sources = [[100, 25], [200, 25], [300, 25]]
separate = true
receivers = { from = [0, 250], to = [400, 250], count = 9 }
[output]
formats = ["npy"]
)";

const std::string laminate = R"(task = "homogenize"
physics = "heat"
grid = { cells = [40, 40, 40], spacing = 1 }
material = [{ conductivity = "1 + y * y" }]
output = { formats = ["npy"], fields = ["heat_flux"] }
)";

std::string fit(const std::string& task, int iterations) {
  return fmt::format(
      "task = '{}'\n{}[measured]\ntraces = 'seen.npy'\n[optimizer]\niterations = {}\n", task,
      replaced(survey, "\"2100 + y\"", "{ unknown = 'field', start = 2200 }"), iterations);
}

const std::string endless =
    replaced(replaced(replaced(survey, "41, 31", "1000, 1000"), " + y", ""), "150", "100000");

class Ranks : public Program {
 protected:
  void SetUp() override {
    if (std::string_view(FIELDGRAD_MPIEXEC).empty()) GTEST_SKIP() << "it is built without MPI";
  }

  // Open MPI is told to start as root on few cores, to keep to this machine, and to end quietly and
  // at once. `last` is shell text that goes before the last rank's program.
  static std::string on(int count, const std::string& last = "exec") {
    return fmt::format(
        "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
        "OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none "
        "OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader "
        "OMPI_MCA_orte_execute_quiet=1 OMPI_MCA_odls_base_sigkill_timeout=0 "
        "env -u OMP_NUM_THREADS timeout 60 '" FIELDGRAD_MPIEXEC
        "' -n {} sh -c "
        R"('if [ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = {} ]; then {} "$@"; fi; exec "$@"' sh)",
        count, count - 1, last);
  }

  void succeed(const std::string& problem, const std::string& before = "") {
    last = run(problem, before);
    EXPECT_EQ(last.code, 0);
    EXPECT_EQ(last.error, "");
    EXPECT_EQ(last.out.rfind("beam.toml: "), 0) << last.out;
  }

  // The files, but for the one with the timings.
  std::map<std::string, std::string> arrays() const {
    auto all = results();
    all.erase("result.json");
    return all;
  }

  void measure() {
    succeed(survey);
    fs::copy(folder / "out/traces.npy", folder / "seen.npy");
  }

  double distance(const NdArray& expected, const std::string& name) const {
    const NdArray found = read_npy(folder / "out" / name);
    double apart = 0, size = 0;
    for (Index n = 0; n < expected.size(); ++n) {
      apart = std::hypot(apart, found[n] - expected[n]);
      size = std::hypot(size, expected[n]);
    }
    return apart / size;
  }

  void expect_failure(const std::string& problem, const std::string& before, int code,
                      const std::string& message) const {
    const auto earlier = results();
    const Outcome outcome = run(problem, before);
    EXPECT_EQ(outcome.code, code);
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.error, HasSubstr(message));
    EXPECT_EQ(std::ranges::count(outcome.error, '\n'), 1) << outcome.error;
    EXPECT_EQ(results(), earlier);
  }

  Outcome last;
};

TEST_F(Ranks, WriteTheSameBitsAsOneProcess) {
  const std::string two_shots = replaced(survey, ", [300, 25]", "") + "snapshots = 50\n";
  for (const std::string& problem : {survey, two_shots, laminate}) {
    succeed(problem);
    const auto alone = arrays();
    const auto effective = result()["effective"];
    for (const int count : {2, 3}) {
      succeed(problem, on(count));
      EXPECT_TRUE(arrays() == alone);
      EXPECT_EQ(result()["effective"], effective);
      EXPECT_EQ(result()["ranks"]["at_work"], problem == two_shots ? 2 : count);
    }
  }
}

TEST_F(Ranks, TrainTheSameModelsAsOneProcess) {
  const std::string grid =
      "task = 'train'\nphysics = 'elasticity'\nplane = 'strain'\ngrid = { cells = [4, 4], spacing "
      "= 1 }\noutput.formats = []\n";
  const std::string surrogate = grid + R"(parameters = { nu = [0, 0.4] }
material = { E = 1, nu = "nu" }
fix = { on = "xmin", ux = 0, uy = 0 }
load = { body = [0, 1] }
training = { samples = 20, test_samples = 2, steps = 20 })";
  const std::string laminates = grid + R"(model = "material-network"
material = [{}, { where = "x > 3" }]
training = { samples = 16, test_samples = 2 })";
  for (const std::string& problem : {surrogate, laminates}) {
    succeed(problem);
    const auto alone = arrays();
    succeed(problem, on(3));
    EXPECT_TRUE(arrays() == alone);
    EXPECT_EQ(result()["ranks"]["at_work"], 3);
  }
  expect_failure(replaced(surrogate, "0.4", "0.6"), on(2), 2, "in the sample with nu = 0.59");
}

TEST_F(Ranks, ShareTheCores) {
  cpu_set_t cores;
  ASSERT_EQ(sched_getaffinity(0, sizeof cores, &cores), 0);
  succeed(survey, on(2));
  EXPECT_THAT(result()["device"].get<std::string>(),
              StartsWith(fmt::format("CPU, {} thread", std::max(CPU_COUNT(&cores) / 2, 1))));
}

TEST_F(Ranks, LeaveWhatCannotBeSharedToTheFirstWithAllCores) {
  succeed(cantilever, "env -u OMP_NUM_THREADS");
  const auto alone = arrays();
  const auto device = result()["device"];
  succeed(cantilever, on(3));
  EXPECT_TRUE(arrays() == alone);
  EXPECT_EQ(result()["device"], device);
  EXPECT_THAT(last.out, HasSubstr("1 of 3 had work"));
  EXPECT_EQ(call("check beam.toml", on(2)).out.rfind("beam.toml: "), 0);
  EXPECT_EQ(call("--version", on(2)).out, "fieldgrad " FIELDGRAD_VERSION "\n");
}

// Sums of three shots' gradients in float differ in their last digit, and a fit magnifies that.
TEST_F(Ranks, FindAGradientAndResumeAFitInAnyNumber) {
  measure();
  succeed(fit("gradient", 1));
  const NdArray gradient = read_npy(folder / "out/gradient_velocity.npy");
  succeed(fit("gradient", 1), on(2));
  EXPECT_LT(distance(gradient, "gradient_velocity.npy"), 1e-6);

  succeed(fit("identify", 6));
  const NdArray velocity = read_npy(folder / "out/velocity.npy");
  fs::remove_all(folder / "out");
  succeed(fit("identify", 2), on(2));
  succeed(fit("identify", 4), on(4));
  EXPECT_THAT(last.out, HasSubstr("Resumed"));
  succeed(fit("identify", 6));
  EXPECT_THAT(last.out, HasSubstr("Resumed"));
  EXPECT_LT(distance(velocity, "velocity.npy"), 1e-6);
}

TEST_F(Ranks, ResumeADesignToTheLastBit) {
  const std::string design = replaced(cantilever, "solve", "optimize") + R"(
[[load_case]]
[[load_case]]
load = [{ on = "ymax", force = [0, 1, 0] }]
[[load_case]]
fix = [{ on = "zmin", uy = 0 }]
weight = 2
[design]
volume = 0.5
[optimizer]
iterations = )";
  succeed(design + "9");
  const auto alone = arrays();
  fs::remove_all(folder / "out");
  succeed(design + "4", on(3));
  succeed(design + "9", on(2));
  EXPECT_THAT(last.out, HasSubstr("Resumed"));
  EXPECT_TRUE(arrays() == alone);
}

TEST_F(Ranks, EndWithOneMessageWhereverOneFails) {
  succeed(survey);
  expect_failure(replaced(survey, "physics", "physic"), on(2), 2, "beam.toml");
  expect_failure(replaced(survey, "2100", "-2100"), on(3), 2, "beam.toml:3: velocity");
  // Only the second rank's case has anything to solve.
  expect_failure(laminate + "solver.iterations = 1", on(3), 3, "case y");
  expect_failure(endless + "snapshots = 1000\n", on(2, "ulimit -v 900000; exec"), 4,
                 "rank 1: an array needs");
  expect_failure(survey, on(2, R"(set -- "$@" --device cpu; exec)"), 2, "rank 1 has other options");
}

TEST_F(Ranks, EndWhenOneIsInterruptedAtWorkOrAsleep) {
  const std::string interrupted = "exec timeout --preserve-status --foreground -s INT 1";
  succeed(survey);
  expect_failure(endless, on(2, interrupted), 130, "rank 1: interrupted");
  expect_failure(replaced(endless, ", [200, 25], [300, 25]", ""), on(3, interrupted), 130,
                 "rank 2: interrupted");
}

// This needs no MPI: the launcher is known by its variables.
TEST_F(Program, RefusesSeveralProcessesWithoutMpi) {
  fs::copy(FIELDGRAD_PROGRAM, folder / "fieldgrad");
  for (const auto& entry : fs::directory_iterator(fs::path(FIELDGRAD_PROGRAM).parent_path())) {
    if (entry.path().filename().string().starts_with("libfieldgrad.so."))
      fs::create_symlink(entry.path(), folder / entry.path().filename().string());
  }
  const auto under = [&](const std::string& variables) {
    return run(cantilever, variables + " " + instead("./fieldgrad"));
  };
  for (const char* first : {"OMPI_COMM_WORLD_SIZE=2", "PMI_SIZE=2", "SLURM_STEP_NUM_TASKS=2"}) {
    const Outcome outcome = under(first);
    EXPECT_EQ(outcome.code, 4);
    EXPECT_THAT(outcome.error, HasSubstr("started as 2 processes, but it has no MPI"));
  }
  const Outcome second = under("PMI_SIZE=2 PMI_RANK=1");
  EXPECT_EQ(second.code, 4);
  EXPECT_EQ(second.error, "");
  EXPECT_FALSE(fs::exists(folder / "out"));
  for (const char* alone : {"PMI_SIZE=1", "SLURM_NTASKS=2", "PMI_SIZE=2 FIELDGRAD_ALONE=1"})
    EXPECT_EQ(under(alone).code, 0) << alone;
}

}  // namespace
}  // namespace fieldgrad
