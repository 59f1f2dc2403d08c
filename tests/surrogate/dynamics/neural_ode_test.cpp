#include "fieldgrad/surrogate/neural_ode.hpp"

#include <complex>
#include <numbers>
#include <random>

#include "fieldgrad/io/npy.hpp"
#include "io/model_file.hpp"
#include "tests/cli/program.hpp"
#include "tests/devices.hpp"

namespace fieldgrad {
namespace {

// Damped rotations at uneven times. The first component is `unit` (x + 100), and time has that unit
// too.
Trajectories spirals(double unit = 1) {
  constexpr Index count = 20, length = 25;
  std::vector<double> times, states;
  for (int n = 0; n < length; ++n) times.push_back(unit * (0.25 * n + 0.1 * std::sin(n)));
  for (int k = 0; k < count; ++k) {
    for (const double time : times) {
      const auto z =
          std::polar(0.5 + 0.025 * k, 2.4 * k) * std::exp(std::complex(-0.2, 1.0) * time / unit);
      states.insert(states.end(), {unit * (z.real() + 100), z.imag()});
    }
  }
  return {{{count, length, 2}, states}, times};
}

// Heat that drifts round a ring, or lies between cold walls.
Trajectories heat(bool ring) {
  constexpr Index count = 20, length = 9, points = 24;
  std::mt19937 random(1);
  std::vector<double> times, states(count * length * points);
  for (int n = 0; n < length; ++n) times.push_back(0.1 * n);
  for (Index k = 0; k < count; ++k) {
    for (int mode = 1; mode <= 3; ++mode) {
      const double size = (static_cast<double>(random()) * 0x1p-31 - 1) / mode;
      const double phase = static_cast<double>(random()) * 0x1p-29;
      for (int n = 0; n < length * points; ++n) {
        const double t = times[n / points],
                     x = std::numbers::pi * (static_cast<double>(n % points) + 0.5) / points;
        states[k * length * points + n] += size * std::exp(-0.2 * mode * mode * t) *
                                           std::sin(ring ? mode * (2 * x - t) + phase : mode * x);
      }
    }
  }
  return {{{count, length, 1, points}, states}, times};
}

const NeuralOdeOptions brief{.layers = {16}, .epochs = 300};

std::vector<double> entries(const NdArray& array) {
  return {array.values<double>().begin(), array.values<double>().end()};
}

TEST(NeuralOde, LearnsInAnyUnits) {
  for (const double unit : {1e-12, 1e9}) {
    const TrainedNeuralOde trained = train_neural_ode(spirals(unit), Device::cpu(), brief);
    EXPECT_LT(trained.test_error, 0.02) << unit;
    const NdArray states =
        trained.model.predict({{2}, std::vector{100.5 * unit, 0.0}}, {unit, 3 * unit});
    EXPECT_NEAR(states[2] / unit - 100, 0.5 * std::exp(-0.4) * std::cos(2), 0.01);
    EXPECT_NEAR(states[3], 0.5 * std::exp(-0.4) * std::sin(2), 0.01);
  }
}

TEST(NeuralOde, LearnsFieldsAndFindsTheirEnds) {
  for (const bool ring : {true, false}) {
    const TrainedNeuralOde trained = train_neural_ode(heat(ring), Device::cpu(), brief);
    EXPECT_EQ(trained.model.periodic(), std::vector{ring});
    EXPECT_LT(trained.test_error, 0.03) << ring;
  }
}

TEST(NeuralOde, DependsOnItsSeedButNotOnThreadsOrTestData) {
  const auto prediction = [](const Trajectories& data, int threads, std::uint64_t seed) {
    const TrainedNeuralOde trained = train_neural_ode(data, Device::cpu({.threads = threads}),
                                                      {.epochs = 5, .batch = 256, .seed = seed});
    return entries(trained.model.predict({{2}, std::vector{100.5, 0.0}}, {0, 1}));
  };
  const Trajectories changed = spirals();
  const NeuralOdePlan plan = plan_neural_ode(changed, Device::cpu()).second;
  for (const Index trajectory : plan.test) {
    for (double& value : changed.states.values<double>().subspan(trajectory * 50, 50)) value += 1;
  }
  EXPECT_EQ(prediction(spirals(), 1, 0), prediction(changed, 2, 0));
  EXPECT_NE(prediction(spirals(), 1, 0), prediction(spirals(), 1, 1));
}

TEST(NeuralOde, ComesBackFromItsFileAndRefusesAWrongOne) {
  const ScratchFolder folder;
  const NeuralOde model = plan_neural_ode(heat(false), Device::cpu()).first;
  model.save(folder / "model");
  const NdArray start({1, 24}, std::vector(24, 0.1));
  EXPECT_EQ(entries(NeuralOde::load(folder / "model", Device::cpu()).predict(start, {0, 1})),
            entries(model.predict(start, {0, 1})));
  Archive archive = read_model(folder / "model", {"neural-ode", 1});
  archive.arrays["periodic"].values<Index>()[0] = 1;
  write_model(folder / "model", {"neural-ode", 1}, archive);
  EXPECT_THAT([&] { NeuralOde::load(folder / "model", Device::cpu()); }, throws("not a whole"));
}

// A wave that travels 4 points in each unit of time, on a grid that is far finer along x.
TEST(NeuralOde, LearnsOnFineGridsInTwoDimensions) {
  constexpr Index count = 12, length = 3, rows = 6, columns = 60;
  std::vector<double> states;
  for (Index n = 0; n < count * length * rows * columns; ++n) {
    const auto along = [&](Index pitch, Index extent) {
      return static_cast<double>(n / pitch % extent);
    };
    const double x = along(1, columns) - 4 * along(rows * columns, length);
    states.push_back(std::sin(2 * std::numbers::pi * (x / columns + along(columns, rows) / rows) +
                              along(length * rows * columns, count)));
  }
  const TrainedNeuralOde trained =
      train_neural_ode({{{count, length, 1, rows, columns}, states}, {0, 1, 2}}, Device::cpu(),
                       {.layers = {16}, .epochs = 50});
  EXPECT_EQ(trained.model.periodic(), (std::vector{true, true}));
  EXPECT_LT(trained.test_error, 0.03);
}

class OdeProgram : public Program {
 protected:
  OdeProgram() {
    write_npy(folder / "states.npy", data.states);
    write_npy(folder / "times.npy", {{std::ssize(data.times)}, data.times});
  }

  const Trajectories data = spirals();
  const std::string problem = R"(task = "train"
model = "neural-ode"
trajectories = {states = "states.npy", times = "times.npy"}
network = {layers = [16]}
training = {epochs = 300}
)";
};

TEST_F(OdeProgram, TrainsAndPredicts) {
  const Outcome outcome = run(problem);
  ASSERT_EQ(outcome.code, 0) << outcome.error;
  EXPECT_THAT(outcome.out, testing::HasSubstr("train on 20 trajectories of 2 components"));
  EXPECT_FALSE(result().contains("physics"));
  EXPECT_LT(result()["test"]["error"], 0.02);
  EXPECT_THAT(read("out/worst.png"), testing::HasSubstr("PNG"));

  write_npy(folder / "starts.npy", {{2, 2}, std::vector{100.5, 0.0, 100.0, 0.5}});
  const std::string predict = "predict out/model.safetensors starts.npy ";
  EXPECT_THAT(call(predict + "times=0,2").out,
              testing::StartsWith("trajectory,time,y0,y1\n0,0,100.5,0\n0,2,99.8"));
  EXPECT_EQ(call(predict + "-o new").code, 0);
  EXPECT_EQ(read_npy(folder / "new/trajectories.npy").shape(), (Shape{2, 25, 2}));
  EXPECT_THAT(call(predict + "-o starts.npy").error, testing::HasSubstr("is an input"));
  EXPECT_THAT(call(predict + "times=0,a,1").error, testing::HasSubstr("must list numbers"));
  write_npy(folder / "starts.npy", {{2}, std::vector{103.0, 0.0}});
  EXPECT_THAT(call(predict).error, testing::HasSubstr("103 in component 0"));
  EXPECT_EQ(call(predict + "--extrapolate").code, 0);
}

TEST_F(OdeProgram, KeepsTheBestModelIfTrainingDiverges) {
  const Outcome outcome = run(replaced(problem, "epochs = 300", "epochs = 300, rate = 1e6"));
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.error, testing::HasSubstr("lower the rate"));
  const std::string model = outcome.error.substr(outcome.error.rfind(' ') + 1);
  const NeuralOde best = NeuralOde::load(folder / model.substr(0, model.size() - 1), Device::cpu());
  EXPECT_TRUE(std::isfinite(best.predict({{2}, std::vector{100.5, 0.0}}, {0, 1})[3]));
}

TEST_F(OdeProgram, NamesBadInput) {
  const auto refused = [&](const std::string& text, const char* message) {
    const Outcome outcome = run(text);
    EXPECT_EQ(outcome.code, 2) << message;
    EXPECT_THAT(outcome.error, testing::HasSubstr(message));
  };
  refused("physics = \"heat\"\n" + problem, "is not for a neural ODE");
  refused(replaced(problem, "\"times.npy\"", "[0, 1]"), "the number of times is 2");
  refused(replaced(problem, "layers = [16]", "kind = \"convolutional\""), "an axis of one");
  refused(replaced(problem, "epochs = 300", "test = 0.9"), "add up to less than 1");
  data.states.values<double>()[53] = NAN;
  write_npy(folder / "states.npy", data.states);
  refused(problem, "nan at (1, 1, 1)");
  write_npy(folder / "states.npy", {{2, 25, 1}, std::vector(50, 1.0)});
  refused(problem, "too few trajectories");
  write_npy(folder / "states.npy", {{4, 25, 1}, std::vector(100, 1.0)});
  refused(problem, "nothing to learn");
}

}  // namespace
}  // namespace fieldgrad
