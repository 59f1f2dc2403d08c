#include "fenn/effective_properties.hpp"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>

#include "fieldgrad/fenn/homogenize.hpp"
#include "model/rows.hpp"
#include "model/tensors.hpp"

namespace fieldgrad {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// Relative to the largest eigenvalue. A modulus near this is no modulus.
constexpr double no_stiffness = 1e-14;

// An isotropic matrix has two eigenvalues: `bulk` for dilatation, and `shear`. Inverses and means
// need only those. For heat both are the conductivity.
struct IsotropicSums {
  double shear = 0, bulk = 0, per_shear = 0, per_bulk = 0, thermal_stress = 0, thermal_energy = 0;

  template <int D>
  void add(const CellMaterials& materials, const PhaseRow& row, Index cell, bool solid,
           double count) {
    double lame[2] = {materials.isotropic(row, cell).modulus / 2, 0};
    double strain[D][D];
    if (solid) materials.constants<Elasticity<D>>(row, cell, lame);
    materials.free_strain(row, cell, strain);
    const double dilatation = 2 * lame[0] + D * lame[1];
    shear += count * 2 * lame[0];
    bulk += count * dilatation;
    per_shear += count / (2 * lame[0]);
    per_bulk += count / dilatation;
    thermal_stress += count * dilatation * strain[0][0];
    thermal_energy += count * D * dilatation * strain[0][0] * strain[0][0];
  }

  void add_to(MeanTensors& means, int dimension) const {
    const Index size = means.stiffness.rows();
    const auto add_matrix = [&](MatrixXd& matrix, double of_shear, double of_bulk,
                                double engineering) {
      matrix.topLeftCorner(dimension, dimension).array() += (of_bulk - of_shear) / dimension;
      for (Index n = 0; n < size; ++n)
        matrix(n, n) += n < dimension ? of_shear : engineering * of_shear;
    };
    add_matrix(means.stiffness, shear, bulk, 0.5);
    add_matrix(means.compliance, per_shear, per_bulk, 2);
    means.thermal_stress.head(dimension).array() += thermal_stress;
    means.thermal_energy += thermal_energy;
  }
};

}  // namespace

MeanTensors mean_tensors(const Body& body) {
  const LawKind law = body.storage().law;
  const Extents cells = body.geometry().cells();
  const CellMaterials materials = body.arrays().view();
  const double share = 1 / static_cast<double>(cells.count());
  const bool varies = materials.modulus != nullptr || materials.poisson != nullptr ||
                      materials.expansion != nullptr;
  const int size = law.strains();
  MeanTensors means{MatrixXd::Zero(size, size), MatrixXd::Zero(size, size), VectorXd::Zero(size)};
  std::vector<IsotropicSums> sums(varies ? count_row_blocks(cells) : 1);
  const auto add = [&](IsotropicSums& to, const PhaseRow& row, Index cell, double count) {
    visit_dimension(law.dimension,
                    [&]<int D>() { to.add<D>(materials, row, cell, law.solid, count); });
  };

  for (std::size_t p = 0; p < body.phases().size(); ++p) {
    const PhaseRow& row = materials.rows[p];
    const double fraction = share * static_cast<double>(body.cells_kept()[p]);
    if (row.solid && row.isotropic && !varies) add(sums[0], row, 0, fraction);
    if (!row.solid || row.isotropic) continue;
    const MatrixXd stiffness = unpack(row.matrix, size);
    const Eigen::Map<const VectorXd> strain(row.free_strain, size);
    means.stiffness += fraction * stiffness;
    means.compliance += fraction * compliance_of(stiffness);
    means.thermal_stress += fraction * stiffness * strain;
    means.thermal_energy += fraction * strain.dot(stiffness * strain);
  }
  if (varies) {
    in_row_blocks(body.host(), cells, [&](const Rows& rows) {
      IsotropicSums own;
      for (Index cell = rows.begin(); cell < rows.end(); ++cell) {
        if (const PhaseRow& row = materials.row(cell); row.solid && row.isotropic)
          add(own, row, cell, share);
      }
      sums[rows.block] = own;
    });
  }
  for (const IsotropicSums& part : sums) part.add_to(means, law.dimension);
  return means;
}

MatrixXd compliance_of(const MatrixXd& stiffness) {
  const Eigen::SelfAdjointEigenSolver<MatrixXd> modes(stiffness);
  const double least = std::max(no_stiffness * modes.eigenvalues().maxCoeff(), 1e-300);
  return modes.eigenvectors() * modes.eigenvalues().cwiseMax(least).cwiseInverse().asDiagonal() *
         modes.eigenvectors().transpose();
}

std::map<std::string, double> engineering_constants(const MatrixXd& stiffness, int dimension) {
  const MatrixXd compliance = compliance_of(stiffness);
  const auto modulus = [&](double strain) {
    return 1 / strain > 100 * no_stiffness * stiffness.norm() + 1e-200 ? 1 / strain : 0;
  };
  std::map<std::string, double> constants{
      {"bulk", modulus(compliance.topLeftCorner(dimension, dimension).sum())}};
  for (int i = 0; i < dimension; ++i) {
    const double young = constants[fmt::format("E_{}", "xyz"[i])] = modulus(compliance(i, i));
    for (int j = 0; j < dimension; ++j) {
      const std::string axes{"xyz"[i], "xyz"[j]};
      const int shear = voigt(dimension, i, j);
      if (i < j) constants["G_" + axes] = modulus(compliance(shear, shear));
      if (i != j)
        constants["nu_" + axes] =
            young > 0 && modulus(compliance(j, j)) > 0 ? -compliance(i, j) * young : NAN;
    }
  }
  return constants;
}

std::function<double(const std::array<double, 3>&)> directional_modulus(const Matrix& effective,
                                                                        int dimension) {
  const auto size = std::ssize(effective);
  const MatrixXd matrix =
      MatrixXd::NullaryExpr(size, size, [&](Index i, Index j) { return effective[i][j]; });
  const bool solid = size > dimension;
  Eigen::Matrix<double, 6, 6> form = Eigen::Matrix<double, 6, 6>::Zero();
  form.topLeftCorner(size, size) = solid ? compliance_of(matrix) : matrix;
  return [form, solid, dimension](const std::array<double, 3>& n) {
    Eigen::Matrix<double, 6, 1> load = Eigen::Matrix<double, 6, 1>::Zero();
    for (int i = 0; i < dimension; ++i) {
      load[i] = n.at(i);
      for (int j = 0; j <= i && solid; ++j) load[voigt(dimension, i, j)] = n.at(i) * n.at(j);
    }
    const double value = load.dot(form * load);
    return solid ? 1 / value : value;
  };
}

}  // namespace fieldgrad
