#include "tests/devices.hpp"
#include "tests/scratch_folder.hpp"
#include "tests/surrogate/iteration/samples.hpp"

namespace fieldgrad::residual {
namespace {

FIELDGRAD_DEVICE_SUITE(StepCorrectorOnDevice);

// Euler's step for dT/dt = T'' + heating, on a rod with insulated ends.
CoarseScheme rod(const Device& device, Index nodes, double dt, double heating = 0) {
  const auto step = [=](const Var& t) {
    const Var left = concatenate({slice(t, 1, 1, 2), slice(t, 1, 0, nodes - 1)}, 1);
    const Var right = concatenate({slice(t, 1, 1, nodes), slice(t, 1, nodes - 2, nodes - 1)}, 1);
    return t + dt * (left - 2 * t + right + heating);
  };
  return {step, Tensor::full(device, {1, nodes}, 1)};
}

FineScheme two_steps(const CoarseScheme& half) {
  return {[half](const Var& t) { return half.step(half.step(t)); }};
}

std::vector<double> filter_for_half_steps(const Device& device, int steps) {
  StepCorrector corrector(1, 1, 1, device);
  corrector.train(rod(device, 9, 0.4, 1), two_steps(rod(device, 9, 0.2, 1)),
                  {Tensor::random(device, {1, 9}, 1)},
                  {.steps = steps, .rollout = 2, .horizon = 2});
  return corrector.filters().to_vector();
}

// Two steps of dt / 2 change the state by (1 + dt L / 4) times what one step of dt does.
TEST(StepCorrector, LearnsTheFilterOfTwoHalfSteps) {
  EXPECT_THAT(filter_for_half_steps(Device::cpu(), 30),
              testing::Pointwise(testing::DoubleNear(1e-4), {0.1, -0.2, 0.1}));
}

TEST_P(StepCorrectorOnDevice, TrainsAsOnAnyOther) {
  EXPECT_THAT(
      filter_for_half_steps(device(), 2),
      testing::Pointwise(testing::DoubleNear(1e-10), filter_for_half_steps(Device::cpu(), 2)));
}

TEST(StepCorrector, BeatsAGridTwiceAsFineOnUnseenWavesAndStaysBounded) {
  const Device device = Device::cpu({.threads = 1});
  const Membrane small(device, 12, 1), fine(device, 12, 6);
  StepCorrector corrector(2, 2, 2, device);
  corrector.train(small.scheme(), fine.reference(), {fine.state(1), fine.state(2)},
                  {.steps = 60, .symmetry = ChannelSymmetry::scalars});

  const auto plain = [&](int refinement) {
    const Membrane grid(device, 24, refinement);
    return grid.reference().coarsen(advanced(grid.reference().step, grid.state(3), 32));
  };
  const Membrane wide(device, 24, 1);
  const StateMap step = corrector.corrected(wide.scheme());
  const Var truth = plain(6), found = advanced(step, wide.state(3), 32);
  EXPECT_LT(relative_error(found, truth), relative_error(plain(2), truth) / 2);
  EXPECT_EQ(sum(abs(found * (1 - wide.scheme().free))).item(), 0);

  const Var noise = wide.scheme().free * Tensor::random(device, found.shape(), 4);
  EXPECT_LT(sum(square(advanced(step, noise, 512))).item(),
            4 * sum(square(advanced(wide.scheme().step, noise, 512))).item());
}

TEST(StepCorrector, KeepsSteadyStatesAndIsTheSameForASeedAndAfterLoading) {
  const Device device = Device::cpu();
  const CoarseScheme coarse = rod(device, 7, 0.4);
  const auto trained = [&](std::uint64_t seed) {
    StepCorrector corrector(1, 1, 2, device);
    corrector.train(coarse, two_steps(rod(device, 7, 0.2)), {Tensor::random(device, {1, 7}, 1)},
                    {.steps = 3, .seed = seed});
    return corrector;
  };
  const StepCorrector corrector = trained(1);
  EXPECT_EQ(trained(1).filters().to_vector(), corrector.filters().to_vector());
  EXPECT_NE(trained(2).filters().to_vector(), corrector.filters().to_vector());
  const Tensor steady = Tensor::full(device, {1, 7}, 300);
  EXPECT_EQ(corrector.corrected(coarse)(steady).value().to_vector(), steady.to_vector());

  const ScratchFolder folder;
  corrector.save(folder / "model");
  EXPECT_EQ(StepCorrector::load(folder / "model").filters().to_vector(),
            corrector.filters().to_vector());
}

TEST(StepCorrector, KeepsTheBestFiltersWhenTrainingDiverges) {
  const Device device = Device::cpu();
  const CoarseScheme sound = rod(device, 7, 0.4);
  const FineScheme fine = two_steps(rod(device, 7, 0.2));
  const std::vector initial{Tensor::random(device, {1, 7}, 1)};
  StepCorrector stopped(1, 1, 1, device), diverged = stopped;
  ASSERT_LT(stopped.train(sound, fine, initial, {.steps = 3}), 1);

  double factor = 1;
  const CoarseScheme failing{[&](const Var& t) { return factor * sound.step(t); }, sound.free};
  const CorrectorTraining options{
      .progress = [&](int step, double) { factor = step < 3 ? 1 : NAN; }};
  EXPECT_THAT([&] { diverged.train(failing, fine, initial, options); },
              throws<ConvergenceError>("training diverged"));
  EXPECT_EQ(diverged.filters().to_vector(), stopped.filters().to_vector());
}

TEST(StepCorrector, RefusesShapesThatDoNotFit) {
  const Device device = Device::cpu();
  const CoarseScheme coarse = rod(device, 7, 0.4);
  const Tensor longer = Tensor::full(device, {1, 9}, 1);
  EXPECT_THROW(StepCorrector(0, 2), UsageError);
  EXPECT_THROW(StepCorrector(2, 1, 1, device).corrected(coarse), UsageError);
  StepCorrector corrector(1, 1, 1, device);
  EXPECT_THROW(corrector.corrected({coarse.step, {}}), UsageError);
  EXPECT_THAT([&] { corrector.corrected(coarse)(longer); }, throws<UsageError>("the state"));
  EXPECT_THAT([&] { corrector.train(coarse, two_steps(rod(device, 9, 0.2)), {longer}); },
              throws<UsageError>("a coarsened fine state"));
  EXPECT_THROW(corrector.train(coarse, two_steps(coarse), {}), UsageError);
}

}  // namespace
}  // namespace fieldgrad::residual
