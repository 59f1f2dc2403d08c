// A cell's energy is that of its mean strain, plus that of its hourglass modes, in which it locks.
// With the second part scaled by a, it acts as a strain gradient's energy of length h sqrt(a), for
// cells of size h. Along a stepped interface that adds stiffness in proportion to the length:
//   C(a) = C(0) + B sqrt(a).
// The energy is stationary in the field, so dC/da at a = 1 is the solution's own hourglass energy
// H, and C(0) = C - 2 H. The same step is taken here in the compliance, which keeps it definite.
#include "surrogate/material/unlocked.hpp"

#include <Eigen/Cholesky>

#include "fieldgrad/fenn/homogenize.hpp"
#include "model/tensors.hpp"

namespace fieldgrad::material {
namespace {

using Eigen::MatrixXd;

// A column for each cell, which is zero where there is no material.
MatrixXd in_cells(const Fields& fields, Field which) {
  const NdArray array = fields.field(which);
  const Index size = array.shape().back();
  return MatrixXd::Map(array.values<double>().data(), size, array.size() / size)
      .unaryExpr([](double value) { return std::isnan(value) ? 0 : value; });
}

}  // namespace

Stiffness unlocked_stiffness(const Problem& problem, const Device& device,
                             const SolverOptions& solver) {
  std::vector<Eigen::MatrixXf> strains;
  Stiffness of_means;
  const auto add_case = [&](const std::string& /*name*/, const Fields& fields) {
    strains.emplace_back(in_cells(fields, Field::strain).cast<float>());
    MatrixXd stress = in_cells(fields, Field::stress);
    stress.bottomRows(stress.rows() / 2) *= 2;
    const int row = static_cast<int>(strains.size()) - 1;
    for (int column = 0; column <= row; ++column) {
      of_means.entries.at(packed(row, column)) =
          stress.cwiseProduct(strains[column].cast<double>()).sum() /
          static_cast<double>(stress.cols());
    }
  };
  const Stiffness locked = Stiffness::of(
      homogenize(problem, device, {.solver = solver, .local_fields = add_case}).effective);
  const MatrixXd whole = unpack(locked.entries.data(), locked.size);
  const MatrixXd hourglass = whole - unpack(of_means.entries.data(), locked.size);
  return Stiffness::of(to_rows(whole * (whole + 2 * hourglass).llt().solve(whole)));
}

}  // namespace fieldgrad::material
