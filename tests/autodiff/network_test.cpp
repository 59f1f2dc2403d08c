#include "fieldgrad/autodiff/network.hpp"

#include "tests/autodiff/derivatives.hpp"

namespace fieldgrad {
namespace {

FIELDGRAD_DEVICE_SUITE(Networks);

const std::vector<Layer> mixed{
    {3, Activation::silu, 3}, {2, Activation::tanh, 2, Padding::valid}, {5, Activation::relu}, {4}};

TEST_P(Networks, HaveTheDerivativesOfTheirDifferences) {
  const Network network({2, 4, 5}, mixed);
  EXPECT_EQ(network.weight_count(), 57 + 26 + 125 + 24);
  expect_right_derivatives([&](const std::vector<Var>& in) { return network(in[0], in[1]); },
                           {network.fresh_weights(device(), 1, Type::float64),
                            random_tensor(device(), {3, 2, 4, 5}, 2)});
}

TEST_P(Networks, ActivateAsTheStandardFunctionsDo) {
  std::vector<double> points{0, 1e-30, 1e30, -1e30};
  for (int n = -900; n <= 900; ++n) points.push_back(n * std::abs(n) * 1.3e-4);
  for (const auto& [type, error] : {std::pair{Type::float32, 5e-7}, {Type::float64, 1e-15}}) {
    const Var x = reshape(cast(Tensor::from(device(), points), type), {std::ssize(points), 1});
    const Var unit = cast(Tensor::from(device(), std::vector{1.0, 0.0}), type);
    const auto through = [&](Activation activation) {
      return Network({1}, {{1, activation}})(unit, x).value().to_vector();
    };
    const std::vector<double> in = x.value().to_vector();
    const std::vector<double> bent = through(Activation::tanh), gated = through(Activation::silu);
    for (std::size_t n = 0; n < in.size(); ++n) {
      EXPECT_NEAR(bent[n], std::tanh(in[n]), error * std::abs(std::tanh(in[n]))) << in[n];
      EXPECT_NEAR(gated[n], in[n] / (1 + std::exp(-in[n])), error * std::abs(in[n])) << in[n];
    }
  }
}

TEST_P(Networks, ComeBackFromAnArchiveAndRefuseAWrongOne) {
  const Network network({2, 4, 5}, mixed);
  const Tensor weights = network.fresh_weights(device(), 1, Type::float64);
  Archive archive;
  network.save(weights, archive, "own.");
  const auto [loaded, again] = Network::load(archive, device(), "own.");
  const Tensor x = random_tensor(device(), {3, 2, 4, 5}, 2);
  EXPECT_EQ(loaded(again, x).value().to_vector(), network(weights, x).value().to_vector());
  archive.arrays["own.layer1.bias"] = archive.arrays["own.layer0.bias"];
  EXPECT_THAT([&] { Network::load(archive, device(), "own."); }, throws("own.layer1.bias"));
  EXPECT_THAT([&] { network(weights, x.reshaped({3, 40})); }, throws<UsageError>("a batch of"));
}

}  // namespace
}  // namespace fieldgrad
