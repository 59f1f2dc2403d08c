#include "hidenn/separated/estimate.hpp"

#include <cmath>

#include "solvers/skyline.hpp"

namespace fieldgrad::separated {
namespace {

constexpr double time_ratio = 5;
constexpr Index block_terms = 256;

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
    for (Index i = 0; i < band.entries.rows(); ++i) firsts[i] = std::max<Index>(0, i - band.reach());
    return firsts;
  }

  Skyline factor_;
};

// The dot product of two sums of the same size, for which term i times term j is term j times i.
double symmetric_dot(const std::vector<MatrixXd>& a, const std::vector<MatrixXd>& b) {
  const Index terms = a[0].cols();
  double sum = 0;
  for (Index first = 0; first < terms; first += block_terms) {
    const Index count = std::min(block_terms, terms - first);
    MatrixXd products = MatrixXd::Ones(count, terms - first);
    for (std::size_t d = 0; d < a.size(); ++d)
      products.array() *=
          (a[d].middleCols(first, count).transpose() * b[d].rightCols(terms - first)).array();
    sum += 2 * products.sum() - products.leftCols(count).sum();
  }
  return sum;
}

}  // namespace

ErrorEstimate::ErrorEstimate(const System& system) : system_(system), unbalanced_(system.load) {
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

// With eigenvalues s_d of the axes, 1 / sum s_d is the integral over t of prod exp(-t s_d). In place
// of each exponential, (1 + t s / 4)^-4 takes two banded solves, and adds at most a third.
double ErrorEstimate::dual_norm_squared(const Sum& residual, int component) const {
  std::vector<MatrixXd> left = residual.factors;
  std::vector<MatrixXd> right = left;
  for (int d = system_.dimension(); d < system_.axes(); ++d)
    right[d] = Inverse(system_, d, component, masses_[d]).times(left[d]);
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
    if (mode.isZero(0)) return 0;  // All its nodes are held.
    least += mode.dot(stiffness.times(mode).col(0)) / mode.dot(mass.times(mode).col(0));
  }
  least = std::max(least, 1e-16 * greatest);

  const double start = 0.2 / greatest;
  const auto steps = static_cast<int>(std::log(60 / (least * start)) / std::log(time_ratio));
  double sum = 0;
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
    sum += weight * std::log(time_ratio) * time * std::abs(symmetric_dot(left, right));
  }
  return sum;
}

double ErrorEstimate::squared(const Sum& u, const Sum& next) const {
  Sum residual = unbalanced_;
  residual.add(system_.whole.times(u.from(system_.lift.terms())), -1);
  double sum = 0;
  for (int c = 0; c < system_.law.components(); ++c) {
    const Sum own = residual.of(c);
    if (own.terms() > 0) sum += dual_norm_squared(own, c);
  }
  const double energy = system_.whole.form(next, next);
  return sum * (energy > 0 ? std::max(1.0, laplacian_.form(next, next) / energy) : 1);
}

}  // namespace fieldgrad::separated
