#include "surrogate/material/descent.hpp"

#include <Eigen/Cholesky>
#include <numbers>

#include "kernels/layers/product.hpp"
#include "surrogate/material/shape.hpp"

namespace fieldgrad::material {
namespace {

// Below this error a sample's loss turns from linear to quadratic.
constexpr double smoothing = 0.01;
constexpr float least_damping = 1e-3F, most_damping = 1e8F, longest_step = 1;
// Each freedom is damped by at least these shares of the loss, and of what float sums for it.
constexpr double least_curvature = 0.01;
constexpr float rounding = 1e-5F;
constexpr double probe_length = 1e-4, probe_memory = 0.7;
constexpr Index product_rows = 192;

// The products of the rows with each other, in the upper triangle.
Eigen::MatrixXf upper_products(const Tensor& rows) {
  const Index count = rows.shape()[0], length = rows.shape()[1];
  const auto some = [&](Index first, Index last) {
    return Factor{Tensor(rows.device(), {last - first, length}, Type::float32,
                         {rows.storage(), rows.data<float>() + first * length})};
  };
  Eigen::MatrixXf products = Eigen::MatrixXf::Zero(count, count);
  for (Index first = 0; first < count; first += product_rows) {
    const Index last = std::min(count, first + product_rows);
    const Tensor block(rows.device(), {last - first, last}, Type::float32);
    cpu::multiply(some(first, last), some(0, last).transpose(), {}, block);
    products.block(0, first, last, last - first) =
        Eigen::MatrixXf::Map(block.data<float>(), last, last - first);
  }
  return products;
}

}  // namespace

Targets::Targets(std::span<const Sample> samples) {
  const int size = samples[0].effective.size;
  pairs = Batch(phase_count * triangle(size), std::ssize(samples));
  strains = Batch(size * size, std::ssize(samples));
  for (Index s = 0; s < std::ssize(samples); ++s) {
    for (int p = 0; p < phase_count; ++p) samples[s].phases.at(p).put(pairs, s, p);
    const std::vector<double> unit = unit_strains(samples[s].effective);
    for (int n = 0; n < size * size; ++n) strains(n, s) = unit[n];
  }
}

Targets::Misfit Targets::misfit(const Device& host, const Tree& tree) const {
  const int size = tree.components();
  const Index count = pairs.samples();
  const Batch stiffness = stiffness_of(host, tree, pairs);
  Misfit result{0, Batch(tree.entries(), count), std::vector<double>(count)};
  for (Index s = 0; s < count; ++s) {
    double square = 0;
    for (int i = 0; i < size; ++i) {
      std::array<double, 6> stress{};
      for (int m = 0; m < size; ++m) {
        for (int n = 0; n < size; ++n)
          stress[m] += stiffness(packed(m, n), s) * strains(i * size + n, s);
      }
      for (int j = 0; j <= i; ++j) {
        double entry = 0;
        for (int m = 0; m < size; ++m) entry += stress[m] * strains(j * size + m, s);
        entry = i == j ? entry - 1 : entry * std::numbers::sqrt2;
        result.residuals(packed(i, j), s) = entry;
        square += entry * entry / size;
      }
    }
    const double root = std::sqrt(square + smoothing * smoothing);
    result.loss += square / (root + smoothing) / static_cast<double>(count);
    result.weights[s] = 1 / (root * static_cast<double>(size * count));
  }
  return result;
}

Descent::Descent(const Device& host, const Targets& targets, double fraction, Tree start)
    : host_(host),
      targets_(targets),
      fraction_(fraction),
      tree_(with_fraction(std::move(start), fraction)),
      misfit_(targets.misfit(host, tree_)),
      curvatures_(tree_.freedoms()) {}

// Transposed, and with the residuals as a last row.
Tensor Descent::weighted_jacobian() {
  const Index freedoms = tree_.freedoms(), pitch = targets_.pairs.pitch();
  const Tensor jacobian(host_, {freedoms + 1, tree_.entries() * pitch}, Type::float32);
  float* const residuals = jacobian.data<float>() + freedoms * tree_.entries() * pitch;
  Batch strains = targets_.strains;
  for (Index s = 0; s < pitch; ++s) {
    const double root = s < strains.samples() ? std::sqrt(misfit_.weights[s]) : 0;
    for (int n = 0; n < tree_.components() * tree_.components(); ++n)
      strains(n, s) *= std::sqrt(root);
    for (int e = 0; e < tree_.entries(); ++e)
      residuals[e * pitch + s] = static_cast<float>(root * misfit_.residuals(e, s));
  }
  jacobian_of(host_, tree_, targets_.pairs, strains, jacobian.data<float>());
  return jacobian;
}

Tree Descent::after(const std::vector<double>& step) const {
  Tree tree = tree_;
  const double* next = step.data();
  for (Laminate& laminate : tree.laminates) {
    laminate = moved(tree, laminate, next);
    next += tree.freedoms(laminate);
  }
  return tree;
}

// The loss's derivative for each packed entry of each sample's stiffness: the weight times E R E'.
Batch Descent::sensitivities() const {
  const int size = tree_.components();
  const Batch& strains = targets_.strains;
  Batch result(tree_.entries(), strains.samples());
  for (Index s = 0; s < strains.samples(); ++s) {
    for (int i = 0; i < size; ++i) {
      std::array<double, 6> mixed{};
      for (int j = 0; j < size; ++j) {
        const double residual = misfit_.weights[s] * misfit_.residuals(packed(i, j), s) /
                                (i == j ? 1 : std::numbers::sqrt2);
        for (int n = 0; n < size; ++n) mixed[n] += residual * strains(j * size + n, s);
      }
      for (int m = 0; m < size; ++m) {
        for (int n = 0; n < size; ++n)
          result(packed(m, n), s) += strains(i * size + m, s) * mixed[n];
      }
    }
  }
  return result;
}

// At a high contrast the stiffness peaks sharply where normals line up. The Jacobian vanishes
// there, and misses the curvature that the residuals times their second derivatives give. A random
// probe finds the size of each row of that term, which then damps its own freedom and no other.
void Descent::probe_curvatures(const float* gradient) {
  std::vector<double> step(curvatures_.size());
  for (double& entry : step) entry = std::copysign(probe_length, draws_.between(-1, 1));
  const TreeGradient near = pull_back(host_, after(step), targets_.pairs, sensitivities());
  for (std::size_t n = 0; n < step.size(); ++n) {
    const double change = (near.freedoms[n] - gradient[n]) / probe_length;
    curvatures_[n] = std::lerp(change * change, curvatures_[n], probe_memory);
  }
}

bool Descent::step() {
  using Eigen::VectorXd;
  const Index size = tree_.freedoms();
  const Eigen::MatrixXf products = upper_products(weighted_jacobian());
  if (!products.allFinite()) throw ConvergenceError("the loss or its derivative is not finite");
  const Eigen::VectorXf gradient = products.col(size).head(size);
  probe_curvatures(gradient.data());
  const Eigen::VectorXf metric = VectorXd::Map(curvatures_.data(), size).cwiseSqrt().cast<float>() +
                                 (rounding * products.diagonal().head(size).array() +
                                  static_cast<float>(least_curvature * loss()))
                                     .matrix();
  const Eigen::VectorXf slopes = VectorXd::Map(fraction_slopes(tree_).data(), size).cast<float>();

  Eigen::MatrixXf damped(size, size);
  for (float growth = 2; damping_ < most_damping; damping_ *= growth, growth *= 2) {
    damped = products.topLeftCorner(size, size).transpose();
    damped.diagonal() += damping_ * metric;
    const Eigen::LLT<Eigen::Ref<Eigen::MatrixXf>> factors(damped);
    if (factors.info() != Eigen::Success) continue;
    // The least point among the steps that keep the phases' fractions, to first order.
    const Eigen::VectorXf across = factors.solve(slopes);
    Eigen::VectorXf step = -factors.solve(gradient);
    step -= slopes.dot(step) / slopes.dot(across) * across;
    const float promised = step.dot(damping_ * metric.cwiseProduct(step) - gradient) / 2;
    step = step.cwiseMax(-longest_step).cwiseMin(longest_step);

    Tree trial = with_fraction(after({step.begin(), step.end()}), fraction_);
    Targets::Misfit misfit = targets_.misfit(host_, trial);
    if (!(misfit.loss < loss())) continue;
    // Nielsen's rule, from the share of the promised gain that came true.
    const double excess = 2 * (loss() - misfit.loss) / promised - 1;
    damping_ *= static_cast<float>(std::clamp(1 - excess * excess * excess, 1.0 / 3, 2.0));
    damping_ = std::max(damping_, least_damping);
    tree_ = std::move(trial);
    misfit_ = std::move(misfit);
    return true;
  }
  return false;
}

}  // namespace fieldgrad::material
