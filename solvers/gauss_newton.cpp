#include <Eigen/Eigenvalues>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "solvers/descent.hpp"

namespace fieldgrad {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// Below this share of the largest, an eigenvalue of J^T J is the error of its columns.
constexpr double flat = 1e-13;
constexpr double rounding = 1e-13;
constexpr double shortest_step = 1e-10;

VectorXd to_eigen(const std::vector<double>& entries) {
  return Eigen::Map<const VectorXd>(entries.data(), std::ssize(entries));
}

// The least of g . s + s . H s / 2, damped until no entry of s exceeds the radius.
VectorXd damped_step(const MatrixXd& gram, const VectorXd& gradient, double radius) {
  const Eigen::SelfAdjointEigenSolver<MatrixXd> modes(gram);
  const Eigen::ArrayXd values = modes.eigenvalues();
  const Eigen::ArrayXd pulls = modes.eigenvectors().transpose() * gradient;
  const double least = flat * values.maxCoeff();
  for (double damping = 0;; damping = std::max(2 * damping, least)) {
    const VectorXd along = (values > least).select(-pulls / (values + damping), 0);
    VectorXd step = modes.eigenvectors() * along;
    if (!(step.lpNorm<Eigen::Infinity>() > radius)) return step;
  }
}

// The same within bounds on the step. An unknown that would pass one stops there, and the others
// are found again.
VectorXd step_within(const MatrixXd& gram, const VectorXd& gradient, double radius,
                     const VectorXd& low, const VectorXd& high) {
  std::vector<Index> free;
  for (Index i = 0; i < gradient.size(); ++i) {
    if (gradient[i] > 0 ? low[i] < 0 : high[i] > 0) free.push_back(i);
  }
  VectorXd step = VectorXd::Zero(gradient.size());
  while (!free.empty()) {
    const VectorXd further = damped_step(gram(free, free), (gradient + gram * step)(free), radius);
    double share = 1;
    std::optional<Index> stopped;
    for (Index n = 0; n < further.size(); ++n) {
      const double room = (further[n] < 0 ? low : high)[free[n]] - step[free[n]];
      if (std::abs(room) >= share * std::abs(further[n])) continue;
      share = room / further[n];
      stopped = n;
    }
    step(free) += share * further;
    if (!stopped) break;
    step[free[*stopped]] = (further[*stopped] < 0 ? low : high)[free[*stopped]];
    free.erase(free.begin() + *stopped);
    radius *= 1 - share;
  }
  return step;
}

}  // namespace

Linearisation::Linearisation(const Objective& residuals, const Tensor& x) {
  Tape tape;
  const Var variable = tape.variable(x);
  const Var r = residuals(variable);
  residual = r.value();
  const Index count = x.size();
  gram.resize(count * count);
  for (Index i = 0; i < count; ++i) {
    std::vector<double> unit(count);
    unit[i] = 1;
    columns.push_back(
        tape.derivative(r, variable, Tensor::from(x.device(), unit).reshaped(x.shape())));
    gradient.push_back(dot(columns[i], residual).item());
    for (Index j = 0; j <= i; ++j)
      gram[i * count + j] = gram[j * count + i] = dot(columns[i], columns[j]).item();
  }
}

GaussNewton::GaussNewton(const Tensor& start, GaussNewtonOptions options)
    : options_(std::move(options)),
      x_(bounded(start, options_.bounds)),
      radius_(options_.longest_step) {
  if (!(radius_ > 0)) throw UsageError("Gauss-Newton: longest_step must be positive");
}

bool GaussNewton::step(const Objective& residuals) {
  const Linearisation at(residuals, x_);
  const auto half_square = [](const Var& r) { return r ? dot(r, r).item() / 2 : NAN; };
  loss_ = half_square(at.residual);
  const VectorXd x = to_eigen(x_.to_vector());
  const VectorXd gradient = to_eigen(at.gradient);
  const MatrixXd gram = to_eigen(at.gram).reshaped(x.size(), x.size());
  if (!std::isfinite(loss_) || !gram.allFinite())
    throw ConvergenceError("Gauss-Newton: the residuals or their derivatives are not finite");
  const auto room = [&](const Tensor& bound, double absent) -> VectorXd {
    return bound ? VectorXd(to_eigen(bound.to_vector()) - x) : VectorXd::Constant(x.size(), absent);
  };
  const VectorXd low = room(options_.bounds.low, -INFINITY);
  const VectorXd high = room(options_.bounds.high, INFINITY);
  const double least_gain =
      std::pow(options_.tolerance, 2) * loss_ / static_cast<double>(at.residual.size());

  obstacle_.clear();
  for (;;) {
    const VectorXd step = step_within(gram, gradient, radius_, low, high);
    const double length = step.lpNorm<Eigen::Infinity>();
    const double promised = -step.dot(gradient + gram * step / 2);
    // Far out on a plateau, even the longest step gains little.
    const double worth =
        2 * length >= options_.longest_step ? std::min(least_gain, rounding * loss_) : least_gain;
    if (promised <= worth || length <= shortest_step * x.lpNorm<Eigen::Infinity>()) return false;
    const Tensor along = Tensor::from(x_.device(), std::vector(step.begin(), step.end()));
    const Tensor trial = bounded_step(x_, 1, along, options_.bounds);
    const double reached = half_square(try_point(residuals, trial, obstacle_));
    const double gain = loss_ - reached;
    radius_ = gain > 0.25 * promised
                  ? std::min(std::max(radius_, 2 * length), options_.longest_step)
                  : length / 4;
    if (gain > 0) {
      x_ = trial;
      loss_ = reached;
      obstacle_.clear();
      return true;
    }
  }
}

int GaussNewton::minimise(const Objective& residuals, int most_steps) {
  int steps = 0;
  while (steps < most_steps && step(residuals)) ++steps;
  return steps;
}

OptimiserState GaussNewton::state() const {
  return {{"x", x_}, {"radius", Tensor::scalar(x_.device(), radius_)}};
}

void GaussNewton::restore(const OptimiserState& state) {
  radius_ = saved_number(state, "radius", x_.device());
  x_ = saved(state, "x", x_);
}

}  // namespace fieldgrad
