#include "fieldgrad/fenn/learning.hpp"

#include <Eigen/Eigenvalues>

#include "autodiff/operands.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/layers.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/fenn/network.hpp"
#include "fieldgrad/solvers/optimisers.hpp"
#include "kernels/tensor/view.hpp"
#include "model/body.hpp"

namespace fieldgrad {
namespace {

// Both take and give a batch of images.
Var inner(Var images) {
  for (int axis = 2; axis < std::ssize(images.shape()); ++axis)
    images = slice(images, axis, 1, images.shape()[axis] - 1);
  return images;
}

Var bordered(Var images) {
  for (int axis = 2; axis < std::ssize(images.shape()); ++axis) images = pad(images, axis, 1, 1);
  return images;
}

double product(const Var& a, const Var& b) { return dot(a, b).item(); }

}  // namespace

Tensor learn_filter(const std::vector<LoadPair>& pairs) {
  if (pairs.empty() || pairs[0].response.shape().size() < 3)
    throw UsageError("learn_filter: it needs pairs of images with components first");
  const Shape& image = pairs[0].response.shape();
  Shape shape(image.size() + 1, 3);
  shape[0] = shape[1] = image[0];
  const auto residuals = [&](const Var& filter) {
    std::vector<Var> parts;
    for (const auto& [load, response] : pairs) {
      expect_shape("learn_filter", load, response.shape());
      const Var rest =
          convolve(stack({response}), filter, {}, Padding::valid) - inner(stack({load}));
      parts.push_back(reshape(rest, {rest.size()}));
    }
    return concatenate(parts);
  };
  const Tensor zero = zeros_like(pairs[0].response, shape);
  const Linearisation at(residuals, zero);
  const Eigen::VectorXd values =
      Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(
          Eigen::Map<const Eigen::MatrixXd>(at.gram.data(), zero.size(), zero.size()),
          Eigen::EigenvaluesOnly)
          .eigenvalues();
  if (!(values.minCoeff() > 1e-12 * values.maxCoeff()))
    throw InputError(
        "these pairs do not determine the filter; give more, with loads that vary from node to "
        "node");
  GaussNewton optimiser(zero);
  optimiser.minimise(residuals);
  return optimiser.x();
}

// By BiCGStab, since a learned filter need not be symmetric.
Tensor respond(const Tensor& filter, const Tensor& load, double tolerance) {
  const Var b = inner(stack({load}));
  const double target = tolerance * tolerance * product(b, b);
  const Index most = 100 * std::ranges::max(load.shape());
  Var x = zeros_like(b.value());
  Var r = b;
  Var p = b;
  for (Index iteration = 0; !(product(r, r) <= target); ++iteration) {
    if (iteration == most || !std::isfinite(product(r, r)))
      throw ConvergenceError(fmt::format(
          "no convergence after {} iterations: the filter may have no inverse", iteration));
    const Var v = convolve(p, filter);
    const double rho = product(b, r);
    const double alpha = rho / product(b, v);
    const Var s = r - alpha * v;
    const Var t = convolve(s, filter);
    const double omega = product(t, s) / std::max(product(t, t), 1e-300);
    x = x + alpha * p + omega * s;
    r = s - omega * t;
    p = r + product(b, r) / rho * alpha / omega * (p - omega * v);
  }
  return row(bordered(x), 0).value();
}

Tensor learn_phases(const Problem& problem, const std::vector<LoadPair>& pairs, int iterations) {
  if (pairs.empty()) throw UsageError("learn_phases: there are no pairs");
  const std::vector<MaterialProperty> properties =
      properties_of(problem, problem.physics != Physics::heat);
  const auto is_plain = [&](const Material& material) {
    return material.label.empty() && material.where.empty() &&
           std::ranges::all_of(properties, [&](const MaterialProperty& one) {
             return (material.*one.given).number();
           });
  };
  if (problem.materials.size() != 2 || !std::ranges::all_of(problem.materials, is_plain))
    throw InputError(
        problem.sources("material"),
        "to learn phases, give two materials with numbers for values, and no label or where");
  const Device& device = pairs[0].response.device();
  VoxelNetwork network(problem, device);
  const Tensor free = network.free_values();
  const auto loss = [&](const Var& share) {
    Inputs inputs;
    for (const MaterialProperty& property : properties) {
      const double first = *(problem.materials[0].*property.given).number();
      const double second = *(problem.materials[1].*property.given).number();
      if (first != second)
        inputs[std::string("material[1].") + property.name] = affine(share, second - first, first);
    }
    Var total;
    for (const auto& [load, response] : pairs) {
      inputs[nodal_loads_key] = load;
      const Var imbalance = network.at(response, inputs).imbalance() * free;
      accumulate(total, dot(imbalance, imbalance));
    }
    return total;
  };
  const Shape cells = network.grid().cell_shape();
  Lbfgs optimiser(Tensor::full(device, cells, 0.5),
                  {.bounds = {Tensor::full(device, cells, 0), Tensor::full(device, cells, 1)}});
  optimiser.minimise(loss, iterations, 1e-4);
  return optimiser.x();
}

}  // namespace fieldgrad
