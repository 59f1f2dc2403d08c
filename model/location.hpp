#pragma once

#include <functional>

#include "model/geometry.hpp"

namespace fieldgrad {

/// A node's shape function at a point.
struct NodeShare {
  Index node;
  double share;
};

/// Sets `shares` to those that are not zero at a point. Returns false if the point is in no cell
/// that is `allowed`, nor within rounding of one.
bool locate(const Geometry& geometry, const Point& point,
            const std::function<bool(const Site&)>& allowed, std::vector<NodeShare>& shares);

/// A row of an array of shape (n, dimension).
inline Point point_at(const NdArray& positions, Index row) {
  Point point{};
  const Index dimension = positions.shape()[1];
  for (Index d = 0; d < dimension; ++d) point.at(d) = positions[row * dimension + d];
  return point;
}

}  // namespace fieldgrad
