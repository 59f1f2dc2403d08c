#include "fieldgrad/solvers/optimisers.hpp"

#include "tests/autodiff/derivatives.hpp"

namespace fieldgrad {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

FIELDGRAD_DEVICE_SUITE(Optimisers);

// Rosenbrock's valley, whose floor is at (1, 1).
Var valley(const Var& x) { return stack({10 * (row(x, 1) - square(row(x, 0))), 1 - row(x, 0)}); }
Var valley_loss(const Var& x) { return sum(square(valley(x))); }

TEST_P(Optimisers, FindTheFloorOfAValleyWithinBounds) {
  const Tensor start = Tensor::from(device(), {-1.2, 1});
  const Bounds bounds{Tensor::from(device(), {-2, -INFINITY}),
                      Tensor::from(device(), {0.5, INFINITY})};
  for (const bool bounded : {false, true}) {
    const auto at_floor =
        Pointwise(DoubleNear(1e-5), bounded ? std::vector{0.5, 0.25} : std::vector{1., 1.});
    Lbfgs lbfgs(start, {.bounds = bounded ? bounds : Bounds{}});
    EXPECT_LT(lbfgs.minimise(valley_loss), 80);
    EXPECT_THAT(lbfgs.x().to_vector(), at_floor);
    GaussNewton gauss_newton(start, {.bounds = bounded ? bounds : Bounds{}});
    EXPECT_LT(gauss_newton.minimise(valley), 25);
    EXPECT_THAT(gauss_newton.x().to_vector(), at_floor);
  }
}

TEST_P(Optimisers, AdamTakesThePublishedSteps) {
  for (const Type type : {Type::float32, Type::float64}) {
    const auto full = [&](double value) { return Tensor::full(device(), {3}, value, type); };
    Adam adam(full(1), {.rate = 0.1, .bounds = {full(0.6), full(2)}});
    const auto loss = [](const Var& x) { return sum(square(x)); };
    EXPECT_NEAR(adam.step(loss), 3, 1e-6);
    adam.step(loss);
    // The gradients were 2 and 1.8.
    const double mean = (0.9 * 0.1 * 2 + 0.1 * 1.8) / (1 - 0.81);
    const double mean_square = (0.999 * 0.001 * 4 + 0.001 * 3.24) / (1 - 0.999 * 0.999);
    EXPECT_NEAR(adam.x().to_vector()[2], 0.9 - 0.1 * mean / std::sqrt(mean_square), 1e-5);
    for (int n = 0; n < 10; ++n) adam.step(loss);
    EXPECT_EQ(adam.x().to_vector(), full(0.6).to_vector());
  }
}

TEST_P(Optimisers, APreconditionerTakesTheStiffnessOutOfLbfgs) {
  const Var stiffness = exp(10 * Tensor::random(device(), {50}, 1));
  const auto loss = [&](const Var& x) { return dot(stiffness, square(x - 1)); };
  Lbfgs optimiser(
      Tensor::full(device(), {50}, 0),
      {.preconditioner = [&](const Tensor&, const Tensor& v) { return (v / stiffness).value(); }});
  optimiser.minimise(loss, 3);
  EXPECT_LT(norm(optimiser.x() - 1), 1e-10);
}

TEST_P(Optimisers, BackAwayFromPointsThatAreRefused) {
  const auto residual = [](const Var& x) {
    if (x.item() <= 0) throw InputError("it must be positive");
    return log(x) + 3;
  };
  GaussNewton gauss_newton(Tensor::scalar(device(), 1));
  gauss_newton.minimise(residual);
  EXPECT_NEAR(gauss_newton.x().item(), std::exp(-3), 1e-9);
  Lbfgs lbfgs(Tensor::scalar(device(), 1));
  lbfgs.minimise([&](const Var& x) { return square(residual(x)); });
  EXPECT_NEAR(lbfgs.x().item(), std::exp(-3), 1e-7);

  GaussNewton stopped(Tensor::scalar(device(), 1));
  stopped.minimise([&](const Var& x) { return 0 * residual(x) + x + 1; });
  EXPECT_EQ(stopped.obstacle(), "it must be positive");
}

template <class Optimiser>
void expect_exact_resumption(const Optimiser& fresh, const Objective& objective) {
  Optimiser unbroken = fresh;
  for (int n = 0; n < 4; ++n) unbroken.step(objective);
  const OptimiserState state = unbroken.state();
  for (int n = 0; n < 4; ++n) unbroken.step(objective);
  Optimiser resumed = fresh;
  resumed.restore(state);
  for (int n = 0; n < 4; ++n) resumed.step(objective);
  EXPECT_EQ(resumed.x().to_vector(), unbroken.x().to_vector());
  EXPECT_THAT([&] { resumed.restore({}); }, throws<UsageError>("state has no"));
}

TEST_P(Optimisers, ResumeExactly) {
  const Tensor start = Tensor::from(device(), {-1.2, 1});
  expect_exact_resumption(Adam(start), valley_loss);
  expect_exact_resumption(Lbfgs(start), valley_loss);
  expect_exact_resumption(GaussNewton(start), valley);
}

}  // namespace
}  // namespace fieldgrad
