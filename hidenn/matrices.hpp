// What a solver builds on the host from the elements' matrices.
#pragma once

#include <Eigen/SparseCholesky>

#include "hidenn/body.hpp"

namespace fieldgrad {

Eigen::VectorXd to_eigen(const Var& x);
Tensor from_eigen(const Device& device, const Eigen::VectorXd& x);

/// Sparse Cholesky of a lower triangle. It takes the size of each pivot, so that a solution goes
/// downhill even where the matrix is not positive.
class Cholesky {
 public:
  Cholesky(Index size, const std::vector<Eigen::Triplet<double>>& lower);

  bool is_positive() const { return factor_.vectorD().minCoeff() > 0; }
  Eigen::VectorXd solve(const Eigen::VectorXd& b) const;

 private:
  Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> factor_;
};

/// An inverse, exact or not, of the tangent on the unknowns that are `free`. It gives zero for the
/// others.
using Inverse = std::function<Tensor(const Tensor&)>;

/// Of constant equations at the values u, in double. Sets `positive`.
Inverse factorise(const MeshState& equations, const Tensor& u, const std::vector<bool>& free,
                  bool& positive);

/// In float, up to a factor: the inverse diagonal, plus the exact solution among the rigid motions
/// of compact clusters of nodes.
Inverse two_levels(const MeshState& equations, const Tensor& u, const std::vector<bool>& free);

}  // namespace fieldgrad
