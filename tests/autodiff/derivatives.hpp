// The check that every operation of the tape passes.
#pragma once

#include <cmath>
#include <random>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "tests/devices.hpp"

namespace fieldgrad {

/// Uniform between the two values.
inline Tensor random_tensor(const Device& device, const Shape& shape, std::uint32_t seed,
                            double low = -1, double high = 1) {
  const NdArray array(shape, Type::float64);
  std::mt19937 random(seed);
  for (double& entry : array.values<double>())
    entry = low + (high - low) * static_cast<double>(random()) * 0x1p-32;
  return Tensor::from(device, array);
}

inline double norm(const Var& x) { return std::sqrt(dot(x, x).item()); }

using Operation = std::function<Var(const std::vector<Var>&)>;

/// For each input, along a random direction of that input's size, the tangent must agree with
/// fourth-order differences, and the gradient of a random weighting must be the tangent's
/// transpose.
inline void expect_right_derivatives(const Operation& operation, const std::vector<Tensor>& inputs,
                                     double tolerance = 1e-8) {
  constexpr double step = 1e-3;
  const Device& device = inputs[0].device();
  Tape tape;
  std::vector<Var> variables;
  variables.reserve(inputs.size());
  for (const Tensor& input : inputs) variables.push_back(tape.variable(input));
  const Var output = operation(variables);

  std::vector<Var> directions;
  std::vector<Var> tangents;
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    directions.push_back(inputs[n] * random_tensor(device, inputs[n].shape(), 100 + n, 0.2, 1));
    tangents.emplace_back(tape.derivative(output, variables[n], directions[n].value()));
    const auto moved = [&](double steps) {
      std::vector<Var> point(inputs.begin(), inputs.end());
      point[n] = point[n] + steps * step * directions[n];
      return operation(point);
    };
    const Var difference = (8 * (moved(1) - moved(-1)) - (moved(2) - moved(-2))) / (12 * step);
    EXPECT_GT(norm(difference), 1e-6 * norm(output)) << "input " << n << " has no effect";
    EXPECT_LE(norm(tangents[n] - difference), tolerance * norm(difference)) << "input " << n;
  }
  const Tensor weights = random_tensor(device, output.shape(), 99);
  const std::vector<Tensor> gradients = tape.gradients(dot(weights, output), variables);
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    EXPECT_NEAR(dot(gradients[n], directions[n]).item(), dot(weights, tangents[n]).item(),
                tolerance * norm(weights * tangents[n]))
        << "input " << n;
  }
}

}  // namespace fieldgrad
