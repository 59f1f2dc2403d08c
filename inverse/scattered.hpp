#pragma once

#include <memory>

#include "model/location.hpp"

namespace fieldgrad {

/// Interpolates values that are given at scattered points, by a weighted fit of a quadratic to the
/// nearest. Along an axis in which the points do not spread, values are taken to be the same.
class ScatteredInterpolation {
 public:
  explicit ScatteredInterpolation(std::vector<Point> points);
  ScatteredInterpolation(ScatteredInterpolation&&) noexcept;
  ScatteredInterpolation& operator=(ScatteredInterpolation&&) noexcept;
  ~ScatteredInterpolation();

  /// The share of each point, by its place in the list. It is empty if the target is so far from
  /// them that their noise would be much amplified.
  std::vector<NodeShare> shares_at(const Point& target) const;

  /// The point that is nearest to one of them, or itself if there is no other.
  Index neighbour_of(Index point) const;

 private:
  struct Cloud;
  std::unique_ptr<Cloud> cloud_;
};

}  // namespace fieldgrad
