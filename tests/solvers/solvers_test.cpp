#include <gtest/gtest.h>

#include <Eigen/Core>

#include "solvers/error_estimate.hpp"
#include "solvers/skyline.hpp"

namespace fieldgrad {
namespace {

TEST(Skyline, SolvesASingularChainWithBalancedLoads) {
  // Springs 1, 2, 3 join four nodes, and a fifth node is joined to nothing.
  Skyline matrix({0, 0, 1, 2, 4});
  for (Index i = 1; i < 4; ++i) {
    const auto spring = static_cast<double>(i);
    matrix.at(i, i) += spring;
    matrix.at(i - 1, i - 1) += spring;
    matrix.at(i, i - 1) -= spring;
  }
  matrix.factorise();
  std::vector<double> x{-6, 0, 0, 6, 0};
  matrix.solve(x);
  EXPECT_NEAR(x[1] - x[0], 6, 1e-13);
  EXPECT_NEAR(x[2] - x[1], 3, 1e-13);
  EXPECT_NEAR(x[3] - x[2], 2, 1e-13);
  EXPECT_EQ(x[4], 0);
}

// A few tiny eigenvalues, which hold most of the error, make a long plateau.
TEST(ErrorEstimate, BoundsTheErrorAcrossAPlateau) {
  Eigen::ArrayXd spectrum = Eigen::ArrayXd::LinSpaced(200, 0.05, 1);
  spectrum.head(3) << 1e-6, 3e-6, 1e-5;
  Eigen::ArrayXd r = spectrum;
  Eigen::ArrayXd p = r;
  ErrorEstimate estimate(1e-6);
  double beta = 0;
  double bound = 1;
  for (int k = 0; k < 200 && bound > 1e-12; ++k) {
    const double rz = r.square().sum();
    const double step = rz / (spectrum * p.square()).sum();
    estimate.add_step(step, beta);
    r -= step * spectrum * p;
    beta = r.square().sum() / rz;
    p = r + beta * p;
    bound = estimate.squared_error(r.square().sum(), beta);
    EXPECT_GE(bound, (r.square() / spectrum).sum()) << k;
  }
  EXPECT_LE(bound, 1e-12);
}

}  // namespace
}  // namespace fieldgrad
