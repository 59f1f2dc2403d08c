#include "hidenn/separated/estimate.hpp"

#include <cmath>
#include <random>

#include "solvers/skyline.hpp"

namespace fieldgrad::separated {
namespace {

constexpr double time_ratio = 5;
constexpr Index block_terms = 256;
constexpr int inner_points = 24;

// The inverse of a matrix on an axis's nodes, without those that are held.
class Inverse {
 public:
  Inverse(const System& system, int axis, int component, const Band& band)
      : factor_(firsts_of(band)) {
    const auto held = [&](Index node) {
      const int side = 2 * axis + (node == 0 ? 0 : 1);
      return system.holds(component, side) && node == system.node_of(side);
    };
    for (Index i = 0; i < factor_.size(); ++i) {
      for (Index j = std::max<Index>(0, i - band.reach()); j <= i; ++j)
        factor_.at(i, j) = held(i) || held(j) ? 0 : band.entries(i, band.reach() + j - i);
    }
    factor_.factorise();
  }

  MatrixXd times(MatrixXd x) const {
    for (auto column : x.colwise())
      factor_.solve({column.data(), static_cast<std::size_t>(column.size())});
    return x;
  }

 private:
  static std::vector<Index> firsts_of(const Band& band) {
    std::vector<Index> firsts(band.entries.rows());
    for (Index i = 0; i < band.entries.rows(); ++i)
      firsts[i] = std::max<Index>(0, i - band.reach());
    return firsts;
  }

  Skyline factor_;
};

// The dot product of two sums, for which term i times term j is term j times i. There is one for
// each column of weights on their terms.
VectorXd symmetric_dots(const std::vector<MatrixXd>& a, const std::vector<MatrixXd>& b,
                        const MatrixXd& weights) {
  const Index terms = weights.rows();
  VectorXd sums = VectorXd::Zero(weights.cols());
  for (Index first = 0; first < terms; first += block_terms) {
    const Index count = std::min(block_terms, terms - first);
    MatrixXd products = MatrixXd::Constant(count, terms - first, 2);
    products.leftCols(count).setOnes();
    for (std::size_t d = 0; d < a.size(); ++d)
      products.array() *=
          (a[d].middleCols(first, count).transpose() * b[d].rightCols(terms - first)).array();
    const MatrixXd weighted = products * weights.bottomRows(terms - first);
    sums += weighted.cwiseProduct(weights.middleRows(first, count)).colwise().sum().transpose();
  }
  return sums;
}

std::vector<Place> points_of(const System& system) {
  const int count = system.axes() - system.dimension();
  const int corners = 1 << count;
  std::vector<Place> points(corners + (count > 0 ? inner_points : 0));
  std::mt19937 random;
  for (int n = 0; n < std::ssize(points); ++n) {
    for (int p = 0; p < count; ++p) {
      const Index size = system.lines[system.dimension() + p].size();
      points[n].at(system.dimension() + p) =
          n < corners ? (n >> p & 1) * (size - 1) : random() % size;
    }
  }
  return points;
}

}  // namespace

ErrorEstimate::ErrorEstimate(const System& system)
    : system_(system), points_(points_of(system)), unbalanced_(system.load) {
  unbalanced_.add(system.whole.times(system.lift), -1);
  unbalanced_.tidy();
  for (int d = 0; d < system.axes(); ++d) {
    const VectorXd weight = system.softest[d] * (d == 0 ? system.setting.problem.thickness : 1);
    masses_.push_back(system.lines[d].matrix(weight));
    if (d < system.dimension()) stiffnesses_.push_back(system.lines[d].matrix(weight, true, true));
  }
  // Convection counts with its mean over the side.
  Sum uniform;
  uniform.add(system.ones());
  for (const Exchange& exchange : system.exchanges) {
    double coefficient = exchange.matrix.form(uniform, uniform);
    for (int d = 0; d < system.axes(); ++d) {
      if (d != exchange.side / 2) coefficient /= masses_[d].entries.sum();
    }
    Band& band = stiffnesses_[exchange.side / 2];
    band.entries(system.node_of(exchange.side), band.reach()) += coefficient;
  }
  for (int d = 0; d < system.dimension(); ++d) {
    std::vector<Band> product = masses_;
    product[d] = stiffnesses_[d];
    for (int c = 0; c < system.law.components(); ++c) laplacian_.add(product, c);
  }
}

// With eigenvalues s_d of the axes, 1 / sum s_d is the integral over t of prod exp(-t s_d). In
// place of each exponential, (1 + t s / 4)^-4 takes two banded solves, and adds at most a third.
VectorXd ErrorEstimate::dual_norm_squared(const Sum& residual, int component) const {
  std::vector<MatrixXd> left(system_.dimension());
  std::vector<MatrixXd> right = left;
  MatrixXd weights = MatrixXd::Ones(residual.terms(), std::ssize(points_));
  for (Index n = 0; n < weights.cols(); ++n) {
    for (int d = system_.dimension(); d < system_.axes(); ++d) {
      const int node = points_[n].at(d);
      weights.col(n).array() *= residual.factors[d].row(node).transpose().array() /
                                std::sqrt(masses_[d].entries(node, 0));
    }
  }
  VectorXd sum = VectorXd::Zero(weights.cols());
  const auto inverse = [&](int d, double time) {
    return Inverse(system_, d, component, {masses_[d].entries + time * stiffnesses_[d].entries});
  };
  double least = 0;
  double greatest = 0;
  for (int d = 0; d < system_.dimension(); ++d) {
    const Band& mass = masses_[d];
    const Band& stiffness = stiffnesses_[d];
    const VectorXd rates =
        stiffness.entries.col(stiffness.reach()).cwiseQuotient(mass.entries.col(mass.reach()));
    greatest += 4 * rates.maxCoeff();
    const Inverse smooth = inverse(d, 1e11 / rates.maxCoeff());
    VectorXd mode = VectorXd::Ones(rates.size());
    for (int step = 0; step < 4; ++step) mode = smooth.times(mass.times(mode)).normalized();
    if (mode.isZero(0)) return sum;  // All its nodes are held.
    least += mode.dot(stiffness.times(mode).col(0)) / mode.dot(mass.times(mode).col(0));
  }
  least = std::max(least, 1e-16 * greatest);

  const double start = 0.2 / greatest;
  const auto steps = static_cast<int>(std::log(60 / (least * start)) / std::log(time_ratio));
  for (int step = 0; step <= steps; ++step) {
    const double time = start * std::pow(time_ratio, step);
    system_.accuracy.activity();
    for (int d = 0; d < system_.dimension(); ++d) {
      const Inverse smooth = inverse(d, time / 4);
      left[d] = smooth.times(masses_[d].times(smooth.times(residual.factors[d])));
      right[d] = masses_[d].times(left[d]);
    }
    // The first stands for all earlier times too.
    const double weight = step == 0 ? time_ratio / (time_ratio - 1) : 1;
    sum += weight * std::log(time_ratio) * time * symmetric_dots(left, right, weights).cwiseAbs();
  }
  return sum;
}

VectorXd ErrorEstimate::squared(const Sum& u, const std::vector<Sum>& next) const {
  Sum residual = unbalanced_;
  residual.add(system_.whole.times(u.from(system_.lift.terms())), -1);
  VectorXd sum = VectorXd::Zero(std::ssize(points_));
  for (int c = 0; c < system_.law.components(); ++c) {
    const Sum own = residual.of(c);
    if (own.terms() > 0) sum += dual_norm_squared(own, c);
  }
  double softness = 1;
  for (const Sum& mode : next) {
    const double energy = system_.whole.form(mode, mode);
    if (energy > 0) softness = std::max(softness, laplacian_.form(mode, mode) / energy);
  }
  return sum * softness;
}

}  // namespace fieldgrad::separated
