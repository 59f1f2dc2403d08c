#include "tests/devices.hpp"
#include "tests/fdrnn/sounds.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(Training);

TEST_P(Training, TakesTheSameStepsOnEachDevice) {
  const auto train = [](const Device& on) {
    return train_classifier(
        chords({2, 0, 2}, 0), {}, on,
        {.velocities = {343, 300}, .highest_frequency = 2200, .size = {0.28}, .iterations = 3});
  };
  // The fields are in float.
  EXPECT_THAT(train(device()).history,
              testing::Pointwise(testing::DoubleNear(1e-3), train(Device::cpu()).history));
}

}  // namespace
}  // namespace fieldgrad
