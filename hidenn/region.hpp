// Integrals over some of a mesh's elements, on the tape.
#pragma once

#include "fieldgrad/autodiff/sparse.hpp"
#include "hidenn/topology.hpp"
#include "model/expression.hpp"

namespace fieldgrad {

/// Elements of one dimension, and their points of quadrature. Arrays on nodes, cells and points
/// are flat.
class Region {
 public:
  /// With `points` along each axis of an element.
  Region(const Device& device, const Topology& topology, std::vector<Piece> pieces, int points);

  int points() const { return points_; }
  const std::vector<Piece>& pieces() const { return pieces_; }

  /// From nodes to points: the value or, along a reference axis, the derivative.
  Var at_points(const Var& nodal, int along = -1) const;
  /// Its transpose.
  Var to_nodes(const Var& of_points, int along = -1) const;
  /// From cells to points, and its transpose.
  Var from_cells(const Var& of_cells) const;
  Var to_cells(const Var& of_points) const;

  /// Each row of a field on nodes, at the points.
  std::vector<Var> rows_at_points(const Var& field, int along = -1) const;
  /// The length, area or volume that each point stands for.
  Var measure(const Var& positions) const;
  /// For faces: the outward normal times that.
  std::vector<Var> normal(const Var& positions) const;
  /// For cells, [reference axis][axis]: the inverse Jacobian times that.
  std::vector<std::vector<Var>> scaled_inverse(const Var& positions) const;

  /// Calls visit(piece, point) in the order of arrays on points.
  void for_each_point(const std::function<void(const Piece&, const ReferencePoint&)>& visit) const;

 private:
  // The pieces [first, first + count), which are of one type. Its arrays are [point][piece].
  struct Set {
    Index first, count, corners, points;
    SparseMap gather;
    std::vector<Tensor> tables;  // (point, corner): the shape functions, and then their slopes.
  };

  int dimension_ = 0;
  int points_;
  std::vector<Piece> pieces_;
  std::vector<Set> sets_;
  SparseMap owners_;
  Tensor weights_;  // In 1D, a face's has the sign of its normal.
};

/// An expression at points, whose coordinates are on the tape. Its derivatives are central
/// differences of `step`. Throws InputError, at `source`, where it is not finite.
Var evaluate(const std::string& text, const std::string& source,
             const std::vector<Var>& coordinates, double step);

}  // namespace fieldgrad
