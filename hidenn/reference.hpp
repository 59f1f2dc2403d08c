// Shape functions and quadrature on the host, for elements of any type.
#pragma once

#include <Eigen/Core>
#include <array>
#include <span>
#include <vector>

#include "fieldgrad/model/mesh.hpp"

namespace fieldgrad {

using Eigen::Matrix3d;
using Eigen::Vector3d;
/// Of nodes. Axes that the mesh lacks hold zero.
using Positions = std::vector<Vector3d>;

constexpr bool is_simplex(Element type) { return corners_of(type) == dimension_of(type) + 1; }

/// A cell, or a face, an edge or a node of one.
struct Piece {
  Element type = Element::point;
  /// For a face of the surface, 1: its corners turn about the outward normal. In 1D it is that
  /// normal. Otherwise zero.
  int outward = 0;
  /// That it is, or is a face of. Negative if there is none.
  std::int32_t cell = -1;
  std::array<std::int32_t, 8> nodes{};

  std::span<const std::int32_t> corners() const {
    return {nodes.data(), static_cast<std::size_t>(corners_of(type))};
  }
};

/// A point of the unit simplex or box.
struct ReferencePoint {
  ReferencePoint(Element type, const Vector3d& where, double its_weight = 0);

  Vector3d at;
  double weight;
  std::array<double, 8> shape{};
  std::array<Vector3d, 8> slope;
};

using Rule = std::vector<ReferencePoint>;

/// With that many points along each axis, so exact to one less than twice that degree. One point is
/// the centre.
const Rule& gauss_rule(Element type, int points);
/// The corners of a box, where its Jacobian is least, or the centre of a simplex.
const Rule& corner_rule(Element type);

/// Axes that the cell lacks are of unit length.
Matrix3d jacobian_of(const Piece& cell, const Positions& positions, const ReferencePoint& point);

/// A reference point of a cell whose nodes have positions.
struct CellPoint {
  CellPoint(const Piece& cell, const Positions& positions, const ReferencePoint& point);

  /// [component][axis], of a field on nodes with up to three components.
  Matrix3d gradient_of(const Piece& cell, const Positions& field) const;

  Vector3d position = Vector3d::Zero();
  Matrix3d jacobian = Matrix3d::Zero(), inverse;
  double determinant;
  /// The determinant times the weight.
  double volume;
  /// Of the shape functions.
  std::array<Vector3d, 8> gradients;
};

Vector3d interpolate(const Piece& piece, const Positions& field, const ReferencePoint& point);
Vector3d centre_of(const Piece& piece, const Positions& positions);

/// An order of the points in which each run of `run` is compact, and so is each pair of runs, each
/// four, and so on.
std::vector<std::int32_t> compact_order(const Positions& points, Index run);

}  // namespace fieldgrad
