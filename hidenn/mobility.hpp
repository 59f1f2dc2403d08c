#pragma once

#include "hidenn/body.hpp"

namespace fieldgrad {

/// The directions in which each node may move without changing the problem.
///
/// A node stays within the tangent space of every feature that it is on: the surface, the faces
/// between materials or groups, the groups' own elements, and the borders of all of those and of
/// what fixes and loads select. So it slides on flat faces and straight edges, and is pinned at
/// corners and on curves. It is also pinned where a value belongs to it or to its cells.
struct Mobility {
  /// Of a problem's fields, of which one may be null.
  explicit Mobility(std::array<const MeshBody*, 2> fields);

  /// A node's directions are those from first[node] up to first[node + 1]. They are orthonormal.
  std::vector<Index> first;
  std::vector<Vector3d> directions;

  /// Sentences on nodes that a user might expect to move.
  std::vector<std::string> notes;

  Index count_at(Index node) const { return first[node + 1] - first[node]; }
  /// From the amounts along all directions to a flat displacement of shape (axis, node).
  SparseMap map(const Device& device, int dimension) const;
};

}  // namespace fieldgrad
