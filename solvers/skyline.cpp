#include "solvers/skyline.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <random>

namespace fieldgrad {
namespace {

// A pivot is the energy v . A v of a mode v, and its rounding error grows with v . diag(A) v, which
// for the rotation of a long body is far more than the diagonal entry. Random probes estimate that.
constexpr int probes = 8;
constexpr double vanishing_energy = 1e-14;

using Segment = Eigen::Map<const Eigen::VectorXd>;

double dot(const double* a, const double* b, Index first, Index last) {
  return Segment(a + first, last - first).dot(Segment(b + first, last - first));
}

}  // namespace

Skyline::Skyline(std::vector<Index> first) : first_(std::move(first)), inverse_pivot_(size()) {
  Index stored = 0;
  for (Index row = 0; row < size(); ++row) {
    offset_.push_back(stored - first_[row]);
    stored += row - first_[row] + 1;
  }
  entries_.resize(stored);
}

void Skyline::factorise() {
  std::minstd_rand random;
  std::uniform_real_distribution<double> unit_variance(-std::sqrt(3.0), std::sqrt(3.0));
  Eigen::Matrix<double, probes, Eigen::Dynamic> probed(probes, size());
  for (Index i = 0; i < size(); ++i) {
    double* row = entries_.data() + offset_[i];
    for (Index j = first_[i]; j < i; ++j) {
      const double* above = entries_.data() + offset_[j];
      row[j] = (row[j] - dot(row, above, std::max(first_[i], first_[j]), j)) * inverse_pivot_[j];
    }
    const double pivot = row[i] - dot(row, row, first_[i], i);
    Eigen::Matrix<double, probes, 1> mode;
    for (double& entry : mode) entry = std::sqrt(row[i]) * unit_variance(random);
    for (Index j = first_[i]; j < i; ++j) mode -= row[j] * probed.col(j);
    inverse_pivot_[i] =
        pivot > vanishing_energy * mode.squaredNorm() / probes ? 1 / std::sqrt(pivot) : 0;
    probed.col(i) = mode * inverse_pivot_[i];
  }
}

void Skyline::solve(std::span<double> x) const {
  for (Index i = 0; i < size(); ++i) {
    x[i] = (x[i] - dot(entries_.data() + offset_[i], x.data(), first_[i], i)) * inverse_pivot_[i];
  }
  for (Index i = size() - 1; i >= 0; --i) {
    x[i] *= inverse_pivot_[i];
    const Index length = i - first_[i];
    Eigen::Map<Eigen::VectorXd>(x.data() + first_[i], length) -=
        x[i] * Segment(entries_.data() + offset_[i] + first_[i], length);
  }
}

}  // namespace fieldgrad
