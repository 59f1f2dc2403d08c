#include "hidenn/separated/line.hpp"

#include <cmath>
#include <numbers>

#include "hidenn/reference.hpp"

namespace fieldgrad::separated {
namespace {

constexpr int degree = 64;  // Along a parameter.
// A response goes as one over a modulus, which is far smoother in its logarithm.
constexpr double wide_range = 4;

std::span<double> span_of(Eigen::Ref<VectorXd> vector) {
  return {vector.data(), static_cast<std::size_t>(vector.size())};
}

double end_weight(Index node) { return node % degree == 0 ? 0.5 : 1; }

}  // namespace

Line::Line(VectorXd nodes, const Basis& basis, std::vector<Index> breaks, int points)
    : nodes_(std::move(nodes)),
      breaks_(std::move(breaks)),
      basis_(std::in_place, size() - 1, basis, breaks_),
      rule_(basis_->rule()) {
  if (std::ssize(rule_.points) < points) {
    rule_ = {};
    for (const ReferencePoint& point : gauss_rule(Element::segment, points)) {
      rule_.points.push_back(point.at[0]);
      rule_.weights.push_back(point.weight);
    }
  }
  const Index count = std::ssize(rule_.points);
  values_.resize(basis_->width(), basis_->kinds() * count);
  slopes_.resizeLike(values_);
  jacobians_.resize(basis_->cells() * count);
  std::vector<bool> known(values_.cols());
  for (Index s = 0; s < jacobians_.size(); ++s) {
    Station& station = stations_.emplace_back(s / count, rule_.points[s % count]);
    const Index at = column(s);
    if (!known[at])
      basis_->evaluate(station.cell, station.local, span_of(values_.col(at)),
                       span_of(slopes_.col(at)));
    known[at] = true;
    const VectorXd near =
        nodes_.segment(first(station), basis_->width()).array() - nodes_[station.cell];
    station.position = nodes_[station.cell] + values_.col(at).dot(near);
    jacobians_[s] = slopes_.col(at).dot(near);
  }
}

Line::Line(const ParameterRange& range)
    : nodes_(degree + 1),
      logarithmic_(range.low > 0 && range.high > wide_range * range.low),
      jacobians_(VectorXd::Ones(degree + 1)),
      unit_nodes_(degree + 1) {
  for (Index n = 0; n <= degree; ++n) {
    unit_nodes_[n] = std::sin(std::numbers::pi * (static_cast<double>(n) / degree - 0.5));
    const double share = (1 + unit_nodes_[n]) / 2;
    nodes_[n] = logarithmic_ && n < degree ? range.low * std::pow(range.high / range.low, share)
                                           : std::lerp(range.low, range.high, share);
    stations_.push_back({n, 0, nodes_[n]});
  }
}

Index Line::column(Index station) const {
  const Index count = std::ssize(rule_.points);
  return basis_ ? basis_->kind(station / count) * count + station % count : 0;
}

Band Line::matrix(const VectorXd& weight, bool test_slope, bool trial_slope) const {
  const Index width = values_.rows();
  Band band{MatrixXd::Zero(size(), 2 * width - 1)};
  for (Index s = 0; s < weight.size(); ++s) {
    const double jacobian = jacobians_[s];
    const double scale = weight[s] * rule_.weights[s % rule_.weights.size()] *
                         (test_slope ? 1 : jacobian) / (trial_slope ? jacobian : 1);
    const auto test = (test_slope ? slopes_ : values_).col(column(s));
    const auto trial = (trial_slope ? slopes_ : values_).col(column(s));
    for (Index i = 0; i < width; ++i)
      band.entries.row(first(stations_[s]) + i).segment(width - 1 - i, width) +=
          scale * test[i] * trial.transpose();
  }
  return band;
}

MatrixXd Line::integrals(const MatrixXd& densities) const {
  MatrixXd all(size(), densities.cols());
  // The functions sum to 1.
  for (Index r = 0; r < all.cols(); ++r)
    all.col(r) = matrix(densities.col(r)).entries.rowwise().sum();
  return all;
}

Reading Line::read(double position) const {
  if (!basis_) return read_parameter(position);
  const Index cell =
      std::upper_bound(nodes_.begin() + 1, nodes_.end() - 1, position) - nodes_.begin() - 1;
  const Weights blank{basis_->first(cell), VectorXd(basis_->width())};
  Reading reading{blank, blank, {}};
  const VectorXd near = nodes_.segment(blank.first, basis_->width()).array() - position;
  double local = (position - nodes_[cell]) / (nodes_[cell + 1] - nodes_[cell]);
  for (int step = 0; step < 20; ++step) {  // Newton's, which an even or linear axis does not need.
    basis_->evaluate(cell, local, span_of(reading.value.of_nodes), span_of(reading.slope.of_nodes));
    const double jacobian = reading.slope.of_nodes.dot(near);
    reading.slope.of_nodes /= jacobian;
    const double miss = reading.value.of_nodes.dot(near) / jacobian;
    if (std::abs(miss) < 1e-10) break;
    local = std::clamp(local - miss, 0.0, 1.0);
  }
  const std::vector<double>& points = rule_.points;
  const Index below =
      std::upper_bound(points.begin() + 1, points.end() - 1, local) - points.begin() - 1;
  const double share = (local - points[below]) / (points[below + 1] - points[below]);
  reading.data = {cell * std::ssize(points) + below, Eigen::Vector2d(1 - share, share)};
  return reading;
}

// Barycentric interpolation, written about the nearest node so that the slope is accurate there.
Reading Line::read_parameter(double position) const {
  const double low = nodes_[0];
  const double length = logarithmic_ ? std::log(nodes_[degree] / low) : nodes_[degree] - low;
  const double t = 2 * (logarithmic_ ? std::log(position / low) : position - low) / length - 1;
  Index nearest = 0;
  (unit_nodes_.array() - t).abs().minCoeff(&nearest);
  VectorXd terms(size());
  VectorXd rates(size());
  for (Index n = 0; n <= degree; ++n) {
    const double weight = (n % 2 == 0 ? 1 : -1) * end_weight(n);
    const double inverse = n == nearest ? 0 : 1 / (t - unit_nodes_[n]);
    terms[n] = n == nearest ? weight : weight * (t - unit_nodes_[nearest]) * inverse;
    rates[n] = weight * (unit_nodes_[nearest] - unit_nodes_[n]) * inverse * inverse;
  }
  const double total = terms.sum();
  terms /= total;
  rates = (rates - rates.sum() * terms) * (2 / (total * length * (logarithmic_ ? position : 1)));
  return {{0, terms}, {0, rates}, {0, terms}};
}

MatrixXd Line::tail(const MatrixXd& factor) const {
  MatrixXd part = MatrixXd::Zero(size(), factor.cols());
  const VectorXd weights = VectorXd::NullaryExpr(size(), [](Index n) { return end_weight(n); });
  for (int k = 3 * degree / 4; k <= degree; ++k) {
    const VectorXd polynomial = (k * unit_nodes_.array().acos()).cos();
    const VectorXd dual = polynomial.cwiseProduct(weights);
    part += polynomial * (dual.transpose() * factor) / dual.dot(polynomial);
  }
  return part;
}

}  // namespace fieldgrad::separated
