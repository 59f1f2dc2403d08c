#include "tests/assembled.hpp"

#include <Eigen/Core>
#include <random>

namespace fieldgrad {
namespace {

using Eigen::MatrixXd;

MatrixXd material_matrix(const Medium<double>& medium, Index cell) {
  const CellConstants<double> constants = medium.constants();
  const int size = medium.law.strains();
  const int dimension = medium.law.dimension;
  if (!medium.law.isotropic) {
    return MatrixXd::NullaryExpr(size, size, [&](Index i, Index j) {
      return constants.at(cell, packed(static_cast<int>(i), static_cast<int>(j)));
    });
  }
  MatrixXd matrix = constants.at(cell, 0) * MatrixXd::Identity(size, size);
  if (medium.law.solid) {
    matrix.topLeftCorner(dimension, dimension) *= 2;
    matrix.topLeftCorner(dimension, dimension).array() += constants.at(cell, 1);
  }
  return matrix;
}

// Strain per unknown, [component][corner], at each Gauss point.
std::vector<MatrixXd> strain_matrices(const Lattice& lattice, LawKind law) {
  const int corners = lattice.corners();
  std::vector<MatrixXd> matrices(corners,
                                 MatrixXd::Zero(law.strains(), law.components() * corners));
  const auto side = [](int corner, int axis) { return (corner >> axis & 1) != 0 ? 1.0 : -1.0; };
  for (int q = 0; q < corners; ++q) {
    for (int a = 0; a < corners; ++a) {
      for (int d = 0; d < law.dimension; ++d) {
        double slope = side(a, d) / lattice.spacing[d];
        for (int e = 0; e < law.dimension; ++e)
          slope *= e == d ? 1 : (1 + side(a, e) * side(q, e) / std::sqrt(3.0)) / 2;
        for (int c = 0; c < law.components(); ++c)
          matrices[q](law.solid ? voigt(law.dimension, c, d) : d, c * corners + a) = slope;
      }
    }
  }
  return matrices;
}

}  // namespace

SparseMatrix assemble(const Medium<double>& medium) {
  const Lattice& lattice = medium.lattice;
  const int corners = lattice.corners();
  const int size = medium.law.components() * corners;
  const std::vector<MatrixXd> strains = strain_matrices(lattice, medium.law);
  SparseMatrix matrix(medium.unknowns(), medium.unknowns());
  matrix.reserve(Eigen::VectorXi::Constant(medium.unknowns(),
                                           medium.law.components() * (corners == 8 ? 27 : 9)));
  for (Index cell = 0; cell < lattice.cells.count(); ++cell) {
    const MatrixXd material = material_matrix(medium, cell) * lattice.cell_volume() / corners;
    MatrixXd element = MatrixXd::Zero(size, size);
    for (const MatrixXd& strain : strains) element += strain.transpose() * material * strain;
    std::vector<Index> unknowns(size);
    for (int n = 0; n < size; ++n) {
      const Index x = (cell % lattice.cells.x + (n & 1)) % lattice.nodes.x;
      const Index y = (cell / lattice.cells.x % lattice.cells.y + (n >> 1 & 1)) % lattice.nodes.y;
      const Index z = (cell / lattice.cells.plane() + n % corners / 4) % lattice.nodes.z;
      unknowns[n] =
          ((n / corners * Index{lattice.nodes.z} + z) * lattice.nodes.y + y) * lattice.nodes.x + x;
    }
    for (int n = 0; n < size * size; ++n)
      matrix.coeffRef(unknowns[n / size], unknowns[n % size]) += element(n / size, n % size);
  }
  matrix.makeCompressed();
  return matrix;
}

Medium<double> random_medium(const Device& host, const Lattice& lattice, LawKind law,
                             bool proportional, std::uint32_t seed) {
  Medium<double> medium{lattice, law, {}, {}, proportional, 1.5};
  const Index cells = lattice.cells.count();
  medium.values = Array<double>(host, medium.stored_constants() * cells);
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> uniform(0.1, 1);
  for (Index i = 0; i < medium.values.size(); ++i) medium.values[i] = uniform(random);
  for (int s = 0; s < law.strains() && !law.isotropic; ++s) {
    for (Index cell = 0; cell < cells; ++cell)
      medium.values[packed(s, s) * cells + cell] += law.strains();
  }
  return medium;
}

Eigen::VectorXd random_vector(Index size, std::uint32_t seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> uniform(-1, 1);  // Exact in either precision.
  return Eigen::VectorXd::NullaryExpr(size, [&] { return uniform(random); });
}

Lattice make_lattice(int dimension, Extents cells, bool periodic, std::array<double, 3> spacing) {
  const int extra = periodic ? 0 : 1;
  if (dimension == 2) cells.z = 1;
  return {dimension,
          cells,
          {cells.x + extra, cells.y + extra, dimension == 3 ? cells.z + extra : 1},
          {spacing[0], spacing[1], spacing[2]}};
}

}  // namespace fieldgrad
