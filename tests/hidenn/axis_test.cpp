#include "hidenn/axis.hpp"

#include <gtest/gtest.h>

#include <Eigen/Cholesky>
#include <cmath>
#include <complex>
#include <numbers>

#include "fieldgrad/error.hpp"
#include "hidenn/reference.hpp"

namespace fieldgrad {
namespace {

struct Sample {
  Sample(const AxisBasis& basis, Index cell, double xi)
      : values(basis.width()), slopes(basis.width()) {
    basis.evaluate(cell, xi, {values.data(), static_cast<std::size_t>(values.size())},
                   {slopes.data(), static_cast<std::size_t>(slopes.size())});
  }
  Eigen::VectorXd values, slopes;
};

// The relative errors in L2 and the H1 seminorm, for -u'' = f with u = exp(x) sin(2 pi x).
std::array<double, 2> errors_of(int order, Index cells) {
  const AxisBasis basis(cells, {.order = order});
  const double h = 1.0 / cells;
  const auto exact = [](double x, int derivative) {
    const std::complex<double> rate(1, 2 * std::numbers::pi);
    return (std::pow(rate, derivative) * std::exp(rate * x)).imag();
  };
  const int width = basis.width();
  Eigen::MatrixXd stiffness = Eigen::MatrixXd::Zero(cells + 1, cells + 1);
  Eigen::VectorXd load = Eigen::VectorXd::Zero(cells + 1);
  for (Index cell = 0; cell < cells; ++cell) {
    for (std::size_t q = 0; q < basis.rule().points.size(); ++q) {
      const double xi = basis.rule().points[q];
      const double weight = basis.rule().weights[q];
      const Sample at(basis, cell, xi);
      const Index first = basis.first(cell);
      stiffness.block(first, first, width, width) += weight / h * at.slopes * at.slopes.transpose();
      load.segment(first, width) -= weight * h * exact((cell + xi) * h, 2) * at.values;
    }
  }
  Eigen::VectorXd u = Eigen::VectorXd::Zero(cells + 1);
  u.segment(1, cells - 1) =
      stiffness.block(1, 1, cells - 1, cells - 1).llt().solve(load.segment(1, cells - 1));
  Eigen::Array2d error = Eigen::Array2d::Zero();
  Eigen::Array2d size = Eigen::Array2d::Zero();
  for (Index cell = 0; cell < cells; ++cell) {
    for (const ReferencePoint& point : gauss_rule(Element::segment, 20)) {
      const Sample at(basis, cell, point.at[0]);
      const double x = (cell + point.at[0]) * h;
      const Eigen::VectorXd own = u.segment(basis.first(cell), width);
      const Eigen::Array2d truth(exact(x, 0), exact(x, 1));
      const Eigen::Array2d found(at.values.dot(own), at.slopes.dot(own) / h);
      error += point.weight * (found - truth).square();
      size += point.weight * truth.square();
    }
  }
  return {std::sqrt(error[0] / size[0]), std::sqrt(error[1] / size[1])};
}

TEST(AxisBasis, ErrorsAndRatesMatchAnIndependentImplementation) {
  // For each order and norm: the errors with 32 and 64 cells, and the rate from 64 to 128.
  const double expected[4][2][3]{{{3.780e-3, 9.455e-4, 2.00}, {6.014e-2, 3.008e-2, 1.00}},
                                 {{5.919e-4, 1.340e-4, 2.06}, {1.588e-2, 7.489e-3, 1.03}},
                                 {{1.153e-4, 1.134e-5, 3.33}, {2.292e-3, 4.884e-4, 2.19}},
                                 {{1.708e-5, 7.110e-7, 4.52}, {2.903e-4, 2.539e-5, 3.40}}};
  for (int order = 0; order < 4; ++order) {
    const std::array found{errors_of(order, 32), errors_of(order, 64), errors_of(order, 128)};
    for (int norm = 0; norm < 2; ++norm) {
      const double* row = expected[order][norm];
      EXPECT_NEAR(found[0].at(norm), row[0], 1e-3 * row[0]) << order;
      EXPECT_NEAR(found[1].at(norm), row[1], 1e-3 * row[1]) << order;
      EXPECT_NEAR(std::log2(found[1].at(norm) / found[2].at(norm)), row[2], 0.01) << order;
    }
  }
}

TEST(AxisBasis, ReproducesPolynomialsOnEachStretchAndIntegratesThemExactly) {
  for (const Basis& choice : {Basis{}, Basis{2}, Basis{3, 4, 3.7}, Basis{6, 8, 31}, Basis{6}}) {
    const std::vector<Index> ends{0, 7, 9, 10, 31};
    const AxisBasis basis(31, choice, {9, 7, 10, 9});
    for (std::size_t n = 1; n < ends.size(); ++n) {
      const Index length = ends[n] - ends[n - 1];
      const Index degree = std::clamp<Index>(choice.order, 1, length);
      const auto power = [&](double at, Index k) {
        return std::pow((at - ends[n - 1]) / length, k);
      };
      for (Index cell = ends[n - 1]; cell < ends[n]; ++cell) {
        Eigen::VectorXd nodal(basis.width());
        for (int j = 0; j < basis.width(); ++j) {
          const Index node = basis.first(cell) + j;
          nodal[j] = node < ends[n - 1] || node > ends[n] ? 1e9 : power(node, degree);
        }
        const Sample at(basis, cell, 0.3);
        EXPECT_NEAR(at.values.dot(nodal), power(cell + 0.3, degree), 1e-11);
        EXPECT_NEAR(at.slopes.dot(nodal), degree * power(cell + 0.3, degree - 1) / length, 1e-11);

        // The functions interpolate, so each slope's integral is -1, 0 or 1.
        Eigen::VectorXd rise = Eigen::VectorXd::Zero(basis.width());
        for (std::size_t q = 0; q < basis.rule().points.size(); ++q)
          rise += basis.rule().weights[q] * Sample(basis, cell, basis.rule().points[q]).slopes;
        rise[cell - basis.first(cell)] += 1;
        rise[cell + 1 - basis.first(cell)] -= 1;
        EXPECT_LT(rise.norm(), 1e-10);
      }
    }
  }
}

TEST(AxisBasis, RefusesWhatCannotReproduceItsOrder) {
  const std::vector<Index> cells{8, 2};
  EXPECT_NO_THROW(check(Basis{2}, cells));
  for (const Basis& bad : {Basis{3}, Basis{-1}, Basis{2, 1}, Basis{0, 1}, Basis{2, 2, 0.5}})
    EXPECT_THROW(check(bad, cells), InputError);
}

}  // namespace
}  // namespace fieldgrad
