#pragma once

#include <span>
#include <vector>

#include "fieldgrad/kernels/memory.hpp"

namespace fieldgrad {

/// A symmetric positive semidefinite matrix, stored from each row's first entry to its diagonal,
/// and its Cholesky factor.
///
/// Coarse grids are often singular: a body may float, and a node may touch no material. A pivot
/// that vanishes pins its unknown at zero, which makes `solve` a generalised inverse. Library
/// factorisations need a shift instead, which either blurs the softest true modes or amplifies
/// rounding along the null ones.
class Skyline {
 public:
  /// A zero matrix whose row i starts in column first[i].
  explicit Skyline(std::vector<Index> first);

  Index size() const { return static_cast<Index>(first_.size()); }

  /// For column <= row.
  double& at(Index row, Index column) { return entries_[offset_[row] + column]; }

  /// Replaces the matrix by its factor.
  void factorise();

  /// Replaces a right-hand side by the solution.
  void solve(std::span<double> x) const;

 private:
  std::vector<Index> first_;
  std::vector<Index> offset_;  // Of each row's column zero.
  std::vector<double> entries_;
  std::vector<double> inverse_pivot_;
};

}  // namespace fieldgrad
