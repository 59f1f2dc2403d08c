// Operations of the tape on a grid's fields.
#pragma once

#include "fieldgrad/autodiff/sparse.hpp"
#include "fieldgrad/model/grid.hpp"

namespace fieldgrad {

/// Multilinear interpolation of fields on nodes at fixed points.
class PointSampler {
 public:
  /// `points` has shape (n, dimension). Throws InputError for one outside the grid.
  PointSampler(const Device& device, const Grid& grid, const NdArray& points);

  /// From shape (..., z, y, x) to (..., n).
  Var operator()(const Var& field) const;

 private:
  Shape nodes_;
  SparseMap map_;
};

/// The sum over cells of sqrt(|d|^2 + rounding^2) - rounding, where d holds the differences to the
/// next cells, each per the shortest spacing. With a `knee`, each term t becomes
/// knee * log(1 + t / knee).
struct TotalVariation {
  Grid grid;
  /// Differences count only between cells where it is not zero. May be empty.
  Tensor mask{};
  double rounding = 0.01;
  double knee = 0;

  /// Of a float64 field on cells.
  Var operator()(const Var& field) const;
  /// A positive guess at the Hessian's diagonal.
  Tensor curvature(const Tensor& field) const;
};

}  // namespace fieldgrad
