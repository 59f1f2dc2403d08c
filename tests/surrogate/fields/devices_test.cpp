#include "tests/surrogate/fields/families.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(SurrogateTraining);

TEST_P(SurrogateTraining, TakesTheStepsOfTheHostWithEachKindOfLossAndLayer) {
  const SurrogateOptions options{.samples = 24,
                                 .test_samples = 4,
                                 .loss = {1, 0.1, 1, 1},
                                 .layers = {6},
                                 .channels = 2,
                                 .steps = 6,
                                 .batch = 8};
  const TrainedSurrogate own = train_surrogate(hanging_bar(), device(), options);
  const TrainedSurrogate host = train_surrogate(hanging_bar(), Device::cpu(), options);
  ASSERT_EQ(own.history.size(), 7U);
  EXPECT_GT(std::abs(own.history.back() - own.history.front()), 1e-2);
  EXPECT_THAT(own.history, testing::Pointwise(testing::DoubleNear(1e-4), host.history));
  const auto middle = [](const TrainedSurrogate& result) {
    return result.model.predict(one_row({2, 4, 0.5})).at(Field::displacement)[3];
  };
  EXPECT_NEAR(middle(own), middle(host), 1e-3);
}

}  // namespace
}  // namespace fieldgrad
