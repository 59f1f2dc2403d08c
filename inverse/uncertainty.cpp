#include "inverse/uncertainty.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <Eigen/Eigenvalues>
#include <cfloat>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// A unit change of the coordinates that moves the model by less than this share of the signal is
// not seen at all.
constexpr double unseen = 1e-6, unseen_beside_fields = 1e-3;
// A combination is free if more than this share of it lies along such changes.
constexpr double leak = 1e-3;
// A standard error past these leaves a modulus open within a factor of seven, at two of them either
// way, and a Poisson's ratio anywhere.
constexpr double widest_logarithm = 0.5;
constexpr double widest_share = 0.25;

// The coordinates' covariance, and the directions that the data do not see. Fields count by a
// change that is the same everywhere.
class Spread {
 public:
  Spread(FitModel& model, const Parameters& parameters, const Tensor& x, double noise) {
    const Index count = parameters.count();
    const Linearisation at(
        [&](const Var& shifts) {
          return model.residuals(parameters.values(parameters.coordinates(x, shifts)), {},
                                 full_accuracy);
        },
        zeros_like(x, {count}));
    gradient = Eigen::Map<const VectorXd>(at.gradient.data(), count);
    const Eigen::SelfAdjointEigenSolver<MatrixXd> modes(
        Eigen::Map<const MatrixXd>(at.gram.data(), count, count));
    const Eigen::ArrayXd values = modes.eigenvalues();
    // A field that fits noise makes the body uneven, which lends any constant a faint effect.
    const double faint = parameters.has_fields() ? std::fmax(unseen_beside_fields * model.signal(),
                                                             noise / widest_logarithm)
                                                 : unseen * model.signal();
    const double least = std::max(faint * faint, 1e-14 * values.maxCoeff());
    null_ = modes.eigenvectors().leftCols((values <= least).count());
    covariance_ = MatrixXd::Constant(count, count, NAN);
    if (parameters.has_fields()) return;

    // The estimate moves by -(J^T J)^-1 J^T A e for an error e of the data. A is not minus the
    // identity where supports take measured values.
    std::vector<Tensor> responses;
    for (const Tensor& column : at.columns) {
      Tape tape;
      const Var error = tape.variable(zeros_like(x, {model.data_size()}));
      const Var r =
          model.residuals(parameters.values(parameters.coordinates(x)), error, full_accuracy);
      responses.push_back(tape.gradient(dot(column, r), error));
    }
    const MatrixXd middle = MatrixXd::NullaryExpr(
        count, count, [&](Index i, Index j) { return dot(responses[i], responses[j]).item(); });
    const VectorXd reciprocals = (values > least).select(1 / values, 0);
    const MatrixXd inverse =
        modes.eigenvectors() * reciprocals.asDiagonal() * modes.eigenvectors().transpose();
    covariance_ = noise * noise * inverse * middle * inverse;
  }

  double unseen_share(const VectorXd& combination) const {
    return (null_.transpose() * combination).norm() / combination.norm();
  }

  /// Infinite if it is free, and NaN if it is not known.
  double error_of(const VectorXd& combination) const {
    if (unseen_share(combination) > leak) return INFINITY;
    return std::sqrt(std::abs(combination.dot(covariance_ * combination)));
  }

  double correlation(Index i, Index j) const {
    return covariance_(i, j) / std::sqrt(covariance_(i, i) * covariance_(j, j));
  }

  VectorXd gradient;

 private:
  MatrixXd null_, covariance_;
};

void add_notes(FitResult& result, bool sees_scale) {
  std::vector<std::string> open;
  for (const Estimate& estimate : result.unknowns) {
    if (!estimate.determined) open.push_back(estimate.key);
    if (!estimate.on_bound) continue;
    result.notes.push_back(
        fmt::format("{} rests on its bound of {:g}, and the data would take it further; check the "
                    "bounds, the units and the model.",
                    estimate.key, estimate.value));
  }
  if (!result.scale_determined && sees_scale) {
    result.notes.emplace_back(
        "The scale is not determined: all moduli and unknown loads could be multiplied by one "
        "factor. Fix one of them.");
  } else if (!result.scale_determined) {
    result.notes.emplace_back(
        "The scale is not determined: with no known load and no measured reaction, the data give "
        "only "
        "ratios. Give a load, or a measured reaction such as a load cell's force.");
  }
  if (open.empty()) return;
  result.notes.push_back(fmt::format(
      "The data cannot determine {}, so no value is given{}.", fmt::join(open, ", "),
      result.scale_determined ? "; measure more, under other loads or shots, or fix it" : ""));
}

}  // namespace

void assess(FitModel& model, const Parameters& parameters, const Tensor& x, double noise,
            FitResult& result) {
  const Spread spread(model, parameters, x, noise);
  const Index count = parameters.count();
  const std::vector<Var> coordinates = parameters.coordinates(x);
  const Bounds room = parameters.shift_bounds(x);
  const std::vector<double> below = room.low.to_vector();
  const std::vector<double> above = room.high.to_vector();
  VectorXd means(count);
  VectorXd with_force = VectorXd::Zero(count);
  std::vector<Index> references;
  for (Index n = 0; n < count; ++n) {
    const Parameter& parameter = parameters.list()[n];
    means[n] = parameters.mean_coordinate(coordinates[n], n);
    if (parameter.scales_with_force) with_force[n] = parameter.logarithmic ? 1 : means[n];

    const double error = spread.error_of(VectorXd::Unit(count, n));
    const double widest = parameter.logarithmic ? widest_logarithm
                          : parameter.scale > 0 ? widest_share
                                                : DBL_MAX;
    Estimate& estimate = result.unknowns.emplace_back(parameter.unknown.key, parameter.unknown.kind,
                                                      !(error > widest));
    estimate.network = parameters.network(x, n);
    if (estimate.determined && !parameter.is_field()) {
      estimate.value = parameter.logarithmic ? std::exp(means[n]) : parameters.scale(n) * means[n];
      if (parameter.unknown.key.find(".orientation") != std::string::npos &&
          !parameter.unknown.bounds)
        estimate.value = std::remainder(estimate.value, 360);
      estimate.standard_error =
          (parameter.logarithmic ? estimate.value : parameters.scale(n)) * error;
      estimate.on_bound = spread.gradient[n] > 0 ? below[n] > -1e-12 : above[n] < 1e-12;
    }
    if (parameter.is_field() && parameter.unknown.bounds && (below[n] > -1e-12 || above[n] < 1e-12))
      result.notes.push_back(fmt::format("The field {} reaches one of its bounds.", estimate.key));
    if (estimate.determined || !parameter.logarithmic) continue;

    const auto gives_ratio = [&](Index other) {
      const double of_ratio =
          spread.error_of(VectorXd::Unit(count, n) - VectorXd::Unit(count, other));
      if (of_ratio > widest_logarithm) return false;
      const double ratio = std::exp(means[n] - means[other]);
      result.ratios.push_back({estimate.key, result.unknowns[other].key, ratio, ratio * of_ratio});
      return true;
    };
    if (std::ranges::none_of(references, gives_ratio)) references.push_back(n);
  }
  result.scale_determined =
      with_force.isZero(0) || spread.unseen_share(with_force) < 1 - leak * leak;
  for (Index i = 0; i < count; ++i) {
    std::vector<double>& row = result.correlations.emplace_back();
    for (Index j = 0; j < count; ++j)
      row.push_back(result.unknowns[i].determined && result.unknowns[j].determined
                        ? spread.correlation(i, j)
                        : NAN);
  }
  add_notes(result, model.sees_scale());
}

}  // namespace fieldgrad
