#include "hidenn/matrices.hpp"

#include <Eigen/LU>
#include <unordered_map>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/cpu/parallel.hpp"

namespace fieldgrad {
namespace {

using Eigen::VectorXd;
// Rows and columns are [component][corner].
using LocalMatrix = Eigen::Map<Eigen::MatrixXd>;
using VisitMatrix = std::function<void(const Piece&, const LocalMatrix&)>;

// It keeps the pivot of a piece that can swing from being exactly zero.
constexpr double diagonal_shift = 1e-14;
// The coarse level has this many unknowns for the root of the fine level's, by dimension.
constexpr std::array<double, 4> coarse_share{0, 30, 20, 5};

struct HostArrays {
  const double *positions, *values, *constants;
  Index nodes, cells;
  Quadrature rule;
};

// The stress's derivative for the gradient, each flat by [component][axis].
template <class Energy, int D, int Size = Energy::components * D>
Eigen::Matrix<double, Size, Size> tangent_at(const HostArrays& arrays, Index cell,
                                             const double (&at)[Energy::components][D]) {
  Dual constants[Energy::constants], gradient[Energy::components][D], stress[Energy::components][D];
  for (int k = 0; k < Energy::constants; ++k)
    constants[k] = arrays.constants[k * arrays.cells + cell];
  Eigen::Matrix<double, Size, Size> tangent;
  for (int column = 0; column < Size; ++column) {
    for (int n = 0; n < Size; ++n)
      gradient[n / D][n % D] = {at[n / D][n % D], n == column ? 1.0 : 0.0};
    Energy::at(constants, gradient, stress);
    for (int n = 0; n < Size; ++n) tangent(n, column) = stress[n / D][n % D].change;
  }
  return tangent;
}

template <class Cell, class Energy>
void cell_matrix(const HostArrays& arrays, const Piece& cell, double* out) {
  constexpr int axes = Cell::dimension, corners = Cell::corners, components = Energy::components;
  Eigen::Map<Eigen::Matrix<double, components * corners, components * corners>> matrix(out);
  matrix.setZero();
  Eigen::Matrix<double, corners, axes> positions, slopes;
  Eigen::Matrix<double, components, corners> values;
  for (int a = 0; a < corners; ++a) {
    for (int d = 0; d < axes; ++d)
      positions(a, d) = arrays.positions[d * arrays.nodes + cell.nodes[a]] -
                        arrays.positions[d * arrays.nodes + cell.nodes[0]];
    for (int c = 0; c < components; ++c)
      values(c, a) = Energy::large ? arrays.values[c * arrays.nodes + cell.nodes[a]] : 0;
  }
  Eigen::Matrix<double, components * axes, components * axes> tangent;
  tangent.setZero();
  for (int point = 0; point < Cell::points(arrays.rule); ++point) {
    const Slopes<Cell> place(arrays.rule, point);
    for (int n = 0; n < corners * axes; ++n)
      slopes(n / axes, n % axes) =
          reference_shape(axes, Cell::simplex, n / axes, n % axes, place.at);
    const Eigen::Matrix<double, axes, axes> jacobian = positions.transpose().lazyProduct(slopes);
    slopes = slopes.lazyProduct(jacobian.inverse().eval()).eval();
    if (Energy::large || point == 0) {
      double gradient[components][axes];
      for (int n = 0; n < components * axes; ++n)
        gradient[n / axes][n % axes] = values.row(n / axes).dot(slopes.col(n % axes));
      tangent = tangent_at<Energy>(arrays, cell.cell, gradient);
    }
    const double volume = jacobian.determinant() * place.weight;
    for (int i = 0; i < components; ++i) {
      for (int j = 0; j <= i; ++j) {
        const Eigen::Matrix<double, corners, axes> stresses =
            volume * slopes.lazyProduct(tangent.template block<axes, axes>(i * axes, j * axes));
        matrix.template block<corners, corners>(i * corners, j * corners) +=
            stresses.lazyProduct(slopes.transpose());
      }
    }
  }
  matrix.template triangularView<Eigen::StrictlyUpper>() = matrix.transpose();
}

// Visits those of the cells and of convection in a fixed order, though many are found at once.
void for_each_matrix(const MeshState& equations, const Tensor& u, const VisitMatrix& visit) {
  constexpr Index batch = 4096;
  const MeshBody& body = *equations.body;
  const Topology& topology = *body.topology;
  const StrainEnergy& energy = equations.energy;
  const NdArray positions = energy.positions.value().to_host();
  const NdArray constants = energy.constants.value().to_host();
  const NdArray values = energy.large ? u.to_host() : positions;
  const HostArrays arrays{positions.values<double>().data(),
                          values.values<double>().data(),
                          constants.values<double>().data(),
                          topology.nodes(),
                          topology.cells(),
                          energy.rule};
  const int components = energy.law.components();
  const Index room = components * components << 2 * topology.dimension();
  std::vector<double> matrices(std::min(batch, topology.cells()) * room);
  for (Index start = 0; start < topology.cells(); start += batch) {
    const Index count = std::min(batch, topology.cells() - start);
    cpu::in_blocks(cpu::backend_of(body.device.host()), count, 128, [&](Index first, Index last) {
      for (Index n = first; n < last; ++n) {
        const Piece cell = topology.cell(start + n);
        if (!body.model.composition.is_solid(start + n)) continue;
        visit_cell_type(topology.dimension(), is_simplex(cell.type), [&]<class Cell>(Cell) {
          visit_energy<Cell::dimension>(energy.law, energy.large, [&]<class Energy>(Energy) {
            cell_matrix<Cell, Energy>(arrays, cell, &matrices[n * room]);
          });
        });
      }
    });
    for (Index n = 0; n < count; ++n) {
      const Piece cell = topology.cell(start + n);
      const Index size = components * corners_of(cell.type);
      if (body.model.composition.is_solid(start + n))
        visit(cell, {&matrices[n * room], size, size});
    }
  }
  for (const MeshConvection& surface : equations.convection) {
    const std::vector<double> conductances = surface.conductance.value().to_vector();
    auto conductance = conductances.begin();
    surface.region->for_each_point([&](const Piece& face, const ReferencePoint& point) {
      const Eigen::Map<const VectorXd> shape(point.shape.data(), corners_of(face.type));
      LocalMatrix matrix(matrices.data(), shape.size(), shape.size());
      matrix = *conductance++ * shape * shape.transpose();
      visit(face, matrix);
    });
  }
}

Index unknown_of(const Piece& piece, Index local, Index nodes) {
  return local / corners_of(piece.type) * nodes + piece.nodes[local % corners_of(piece.type)];
}

// Compact clusters of nodes, and their rigid motions.
class Clusters {
 public:
  Clusters(const MeshState& equations, const Tensor& u, const std::vector<bool>& free)
      : free_(free), components_(equations.energy.law.components()) {
    const Var& positions = equations.energy.positions;
    levers_ = to_host_vectors((equations.energy.large ? positions + u : positions).value());
    for (int entry = 0; entry < 6; ++entry) {
      if (is_possible(entry, components_)) entries_.push_back(entry);
    }
    const double wanted = coarse_share.at(equations.energy.law.dimension) *
                          std::sqrt(static_cast<double>(free.size())) /
                          static_cast<double>(modes());
    const Index run = std::max<Index>(16, std::lround(static_cast<double>(nodes()) / wanted));
    const std::vector<std::int32_t> order = compact_order(levers_, run);
    of_node_.resize(nodes());
    for (Index n = nodes() - 1; n >= 0; --n) {
      of_node_[order[n]] = n / run;
      levers_[order[n]] =
          (levers_[order[n]] - levers_[order[n / run * run]]) / equations.body->model.size;
    }
    size = divide_up(nodes(), run) * modes();
  }

  Index nodes() const { return std::ssize(levers_); }
  Index modes() const { return std::ssize(entries_); }

  // Rows are components, and the columns are those of a Motion.
  Eigen::Matrix<double, 3, 6> motions_at(Index node) const {
    Eigen::Matrix<double, 3, 6> motions = Eigen::Matrix<double, 3, 6>::Zero();
    for (int c = 0; c < components_; ++c) {
      if (free_[c * nodes() + node]) motions.row(c) = probe(levers_[node], c);
    }
    return motions;
  }

  void add(const Piece& piece, const LocalMatrix& matrix, bool is_cell) {
    const int corners = corners_of(piece.type);
    // A cell that moves rigidly has no energy.
    bool rigid = is_cell;
    for (Index n = 0; n < matrix.rows(); ++n)
      rigid = rigid && free_[unknown_of(piece, n, nodes())] &&
              of_node_[piece.nodes[n % corners]] == of_node_[piece.nodes[0]];
    if (rigid) return;
    std::array<Eigen::Matrix<double, 3, 6>, 8> motions;
    for (int a = 0; a < corners; ++a) motions[a] = motions_at(piece.nodes[a]);
    Matrix3d block = Matrix3d::Zero();
    for (int n = 0; n < corners * corners; ++n) {
      const int a = n / corners, b = n % corners;
      const Index row = of_node_[piece.nodes[a]], column = of_node_[piece.nodes[b]];
      if (row < column) continue;
      for (int k = 0; k < components_ * components_; ++k)
        block(k / components_, k % components_) =
            matrix(k / components_ * corners + a, k % components_ * corners + b);
      Gram& sum = blocks_.try_emplace(row * size + column, Gram::Zero()).first->second;
      if (components_ == 1) {
        sum(0, 0) += motions[a](0, 0) * block(0, 0) * motions[b](0, 0);
      } else {
        sum.noalias() += motions[a].transpose() * (block * motions[b]);
      }
    }
  }

  std::vector<Eigen::Triplet<double>> lower() const {
    std::vector<Eigen::Triplet<double>> entries;
    for (const auto& [key, block] : blocks_) {
      for (Index n = 0; n < modes() * modes(); ++n) {
        const Index row = key / size * modes() + n / modes(),
                    column = key % size * modes() + n % modes();
        // A cluster's motions may depend on one another, as if its nodes lie on a line.
        if (row >= column)
          entries.emplace_back(row, column,
                               block(entries_[n / modes()], entries_[n % modes()]) *
                                   (row == column ? 1 + 1e-10 : 1));
      }
    }
    return entries;
  }

  SparseMap prolongation(const Device& device) const {
    std::vector<SparseMap::Entry> entries;
    for (Index node = 0; node < nodes(); ++node) {
      const Eigen::Matrix<double, 3, 6> motions = motions_at(node);
      for (Index n = 0; n < components_ * modes(); ++n) {
        if (const double value = motions(n / modes(), entries_[n % modes()]); value != 0)
          entries.push_back(
              {n / modes() * nodes() + node, of_node_[node] * modes() + n % modes(), value});
      }
    }
    return {device, components_ * nodes(), size, entries};
  }

  Index size = 0;

 private:
  const std::vector<bool>& free_;
  int components_;
  std::vector<int> entries_;  // Of a Motion, that the field has.
  Positions levers_;
  std::vector<Index> of_node_;
  std::unordered_map<Index, Gram> blocks_;
};

}  // namespace

VectorXd to_eigen(const Var& x) {
  const std::vector<double> entries = x.value().to_vector();
  return Eigen::Map<const VectorXd>(entries.data(), x.size());
}

Tensor from_eigen(const Device& device, const VectorXd& x) {
  return Tensor::from(device, std::vector(x.begin(), x.end()));
}

Cholesky::Cholesky(Index size, const std::vector<Eigen::Triplet<double>>& lower) {
  Eigen::SparseMatrix<double> matrix(size, size);
  matrix.setFromTriplets(lower.begin(), lower.end());
  const VectorXd diagonal = matrix.diagonal();
  matrix += VectorXd((diagonal.array() == 0).select(1, diagonal_shift * diagonal)).asDiagonal();
  factor_.compute(matrix);
  if (factor_.info() != Eigen::Success)
    throw ConvergenceError("no convergence: the matrix is singular; look for a part that can move");
}

VectorXd Cholesky::solve(const VectorXd& b) const {
  VectorXd x = factor_.permutationP() * b;
  factor_.matrixL().solveInPlace(x);
  x.array() /= factor_.vectorD().array().abs();
  factor_.matrixU().solveInPlace(x);
  return factor_.permutationPinv() * x;
}

Inverse factorise(const MeshState& equations, const Tensor& u, const std::vector<bool>& free,
                  bool& positive) {
  const Index nodes = equations.body->topology->nodes();
  std::vector<Eigen::Triplet<double>> lower;
  for_each_matrix(equations, u, [&](const Piece& piece, const LocalMatrix& matrix) {
    for (Index i = 0; i < matrix.rows(); ++i) {
      const Index row = unknown_of(piece, i, nodes);
      for (Index j = 0; j < matrix.rows() && free[row]; ++j) {
        const Index column = unknown_of(piece, j, nodes);
        if (column <= row && free[column]) lower.emplace_back(row, column, matrix(i, j));
      }
    }
  });
  const auto factor = std::make_shared<const Cholesky>(std::ssize(free), lower);
  positive = factor->is_positive();
  const VectorXd mask =
      VectorXd::NullaryExpr(std::ssize(free), [&](Index n) { return free[n] ? 1 : 0; });
  return [factor, mask](const Tensor& b) {
    return from_eigen(b.device(), factor->solve(mask.cwiseProduct(to_eigen(b))))
        .reshaped(b.shape());
  };
}

Inverse two_levels(const MeshState& equations, const Tensor& u, const std::vector<bool>& free) {
  const Device& device = equations.body->device;
  Clusters clusters(equations, u, free);
  VectorXd diagonal = VectorXd::Zero(std::ssize(free));
  for_each_matrix(equations, u, [&](const Piece& piece, const LocalMatrix& matrix) {
    for (Index n = 0; n < matrix.rows(); ++n)
      diagonal[unknown_of(piece, n, clusters.nodes())] += matrix(n, n);
    clusters.add(piece, matrix, dimension_of(piece.type) == equations.energy.law.dimension);
  });
  const double unit = diagonal.maxCoeff();
  for (Index n = 0; n < diagonal.size(); ++n)
    diagonal[n] = free[n] ? unit / std::abs(diagonal[n]) : 0;
  const Var inverse = cast(from_eigen(device, diagonal), Type::float32);
  const auto factor = std::make_shared<const Cholesky>(clusters.size, clusters.lower());
  return [=, prolong = clusters.prolongation(device)](const Tensor& b) {
    const Var coarse =
        from_eigen(b.device(), unit * factor->solve(to_eigen(prolong.transposed()(b))));
    return (inverse * b + prolong(cast(coarse, Type::float32))).value();
  };
}

}  // namespace fieldgrad
