#include "inverse/scattered.hpp"

#include <Eigen/QR>
#include <nanoflann.hpp>

namespace fieldgrad {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// The most by which the points' noise may grow.
constexpr double amplification = 3;
constexpr double reach = 0.2;
// Points that spread less along an axis than this share of their greatest spread lie in a plane.
constexpr double flatness = 1e-3;

// The monomials up to a degree at each row of `offsets`, the constant first.
MatrixXd monomials(const MatrixXd& offsets, int degree) {
  const Index axes = offsets.cols();
  MatrixXd values(offsets.rows(), 1 + axes + (degree == 2 ? axes * (axes + 1) / 2 : 0));
  values.col(0).setOnes();
  values.middleCols(1, axes) = offsets;
  for (Index i = 0, column = 1 + axes; i < axes && degree == 2; ++i) {
    for (Index j = 0; j <= i; ++j)
      values.col(column++) = offsets.col(i).cwiseProduct(offsets.col(j));
  }
  return values;
}

// The shares of least weighted size that are right at the origin for those monomials, if any are.
std::optional<VectorXd> shares_for(const MatrixXd& offsets, int degree) {
  const VectorXd roots = (offsets.rowwise().squaredNorm().array() + 0.01).inverse();
  const MatrixXd terms = monomials(offsets, degree);
  const VectorXd wanted = VectorXd::Unit(terms.cols(), 0);
  Eigen::CompleteOrthogonalDecomposition<MatrixXd> factors;
  factors.setThreshold(1e-9).compute((roots.asDiagonal() * terms).transpose());
  VectorXd shares = roots.cwiseProduct(factors.solve(wanted));
  if ((terms.transpose() * shares - wanted).norm() < 1e-6 && shares.norm() <= amplification)
    return shares;
  return {};
}

}  // namespace

struct ScatteredInterpolation::Cloud {
  std::vector<int> axes;  // Those along which the points spread.
  MatrixXd points;
  std::optional<nanoflann::KDTreeEigenMatrixAdaptor<MatrixXd>> tree;
};

ScatteredInterpolation::ScatteredInterpolation(std::vector<Point> points)
    : cloud_(std::make_unique<Cloud>()) {
  if (points.size() < 2) return;
  const Eigen::Map<const Eigen::Matrix3Xd> all(points[0].data(), 3, std::ssize(points));
  const Eigen::Vector3d spread = all.rowwise().maxCoeff() - all.rowwise().minCoeff();
  for (int d = 0; d < 3; ++d) {
    if (spread[d] > flatness * spread.maxCoeff()) cloud_->axes.push_back(d);
  }
  cloud_->points = all(cloud_->axes, Eigen::all).transpose();
  if (!cloud_->axes.empty()) cloud_->tree.emplace(cloud_->axes.size(), std::cref(cloud_->points));
}

ScatteredInterpolation::ScatteredInterpolation(ScatteredInterpolation&&) noexcept = default;
ScatteredInterpolation& ScatteredInterpolation::operator=(ScatteredInterpolation&&) noexcept =
    default;
ScatteredInterpolation::~ScatteredInterpolation() = default;

Index ScatteredInterpolation::neighbour_of(Index point) const {
  if (!cloud_->tree) return point;
  const VectorXd centre = cloud_->points.row(point);
  std::array<Index, 2> nearest{};
  std::array<double, 2> squares{};
  cloud_->tree->query(centre.data(), 2, nearest.data(), squares.data());
  return nearest[nearest[0] == point ? 1 : 0];
}

std::vector<NodeShare> ScatteredInterpolation::shares_at(const Point& target) const {
  if (!cloud_->tree) return {};
  const VectorXd centre = Eigen::Vector3d(target.data())(cloud_->axes);
  const Index fewest = 2 * centre.size() * (centre.size() + 2);
  for (const int degree : {2, 1}) {
    // More are taken where the nearest lie on a line, or all to one side.
    for (Index wanted = fewest; wanted <= 500; wanted *= 3) {
      std::vector<Index> nearest(std::min(wanted, cloud_->points.rows()));
      std::vector<double> squares(nearest.size());
      cloud_->tree->query(centre.data(), nearest.size(), nearest.data(), squares.data());
      if (squares.front() <= 1e-14 * squares.back()) return {{nearest.front(), 1}};
      // Many points make any extrapolation look safe, so with them the nearest must be near.
      if (wanted > fewest && squares.front() > reach * reach * squares.back()) continue;
      const MatrixXd offsets =
          (cloud_->points(nearest, Eigen::all).rowwise() - centre.transpose()) /
          std::sqrt(squares.back());
      const std::optional<VectorXd> found = shares_for(offsets, degree);
      std::vector<NodeShare> shares;
      for (Index n = 0; found && n < found->size(); ++n)
        shares.push_back({nearest[n], (*found)[n]});
      if (found) return shares;
    }
  }
  return {};
}

}  // namespace fieldgrad
