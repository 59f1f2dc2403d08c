#include "surrogate/material/stiffness.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <numbers>

#include "model/tensors.hpp"

namespace fieldgrad::material {
namespace {

using Eigen::MatrixXd;

MatrixXd full(const Stiffness& stiffness) {
  return unpack(stiffness.entries.data(), stiffness.size);
}

// In Mandel's form a matrix has the norm and the eigenvalues of its tensor.
MatrixXd mandel(const Stiffness& stiffness) {
  MatrixXd matrix = full(stiffness);
  matrix.bottomRows(stiffness.size / 2) *= std::numbers::sqrt2;
  matrix.rightCols(stiffness.size / 2) *= std::numbers::sqrt2;
  return matrix;
}

Eigen::VectorXd eigenvalues(const MatrixXd& matrix) {
  return Eigen::SelfAdjointEigenSolver<MatrixXd>(matrix, Eigen::EigenvaluesOnly).eigenvalues();
}

}  // namespace

Stiffness Stiffness::of(const Matrix& rows) {
  Stiffness result{static_cast<int>(rows.size())};
  for (int i = 0; i < result.size; ++i)
    std::copy_n(rows[i].begin(), i + 1, &result.entries.at(triangle(i)));
  return result;
}

Stiffness Stiffness::of(const Problem& problem, int material, int dimension) {
  Stiffness result{triangle(dimension)};
  const PhaseRow row = anisotropic_row(problem, material, std::nullopt, {.dimension = dimension});
  std::copy_n(row.matrix, triangle(result.size), result.entries.begin());
  return result;
}

Stiffness Stiffness::of(const Batch& batch, Index sample, int size) {
  Stiffness result{size};
  for (int e = 0; e < triangle(size); ++e) result.entries.at(e) = batch(e, sample);
  return result;
}

Matrix Stiffness::rows() const { return to_rows(full(*this)); }

Stiffness Stiffness::times(double factor) const {
  Stiffness result = *this;
  for (double& entry : result.entries) entry *= factor;
  return result;
}

void Stiffness::put(Batch& batch, Index sample, int place) const {
  for (int e = 0; e < triangle(size); ++e)
    batch(place * triangle(size) + e, sample) = entries.at(e);
}

Spectrum::Spectrum(const Stiffness& stiffness) {
  const Eigen::VectorXd values = eigenvalues(mandel(stiffness));
  mean = std::exp(values.array().log().mean());
  spread = values[0] > 0 ? values[stiffness.size - 1] / values[0] : INFINITY;
}

std::vector<double> unit_strains(const Stiffness& stiffness) {
  MatrixXd strains = MatrixXd::Identity(stiffness.size, stiffness.size);
  full(stiffness).llt().matrixU().solveInPlace(strains);
  return {strains.data(), strains.data() + strains.size()};
}

std::array<double, 2> errors_of(const Stiffness& found, const Stiffness& exact) {
  const MatrixXd strains = MatrixXd::Map(unit_strains(exact).data(), exact.size, exact.size);
  const MatrixXd change = strains.transpose() * (full(found) - full(exact)) * strains;
  return {(mandel(found) - mandel(exact)).norm() / mandel(exact).norm(),
          eigenvalues(change).cwiseAbs().maxCoeff()};
}

}  // namespace fieldgrad::material
