#pragma once

#include <algorithm>

#include "io/picture/canvas.hpp"

namespace fieldgrad::picture {

inline double cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }

/// Calls `visit(x, y, toward_b, toward_c)` for each pixel whose centre lies in the triangle, with
/// the weights of `b` and `c` there. The corners may have no negative coordinates.
void for_each_pixel(Point a, Point b, Point c, auto visit) {
  const double area = cross(b - a, c - a);
  if (std::abs(area) < 1e-9) return;
  const auto [left, right] = std::minmax({a.x, b.x, c.x});
  const auto [top, bottom] = std::minmax({a.y, b.y, c.y});
  for (int y = static_cast<int>(top + 0.499); y < bottom - 0.499; ++y) {
    for (int x = static_cast<int>(left + 0.499); x < right - 0.499; ++x) {
      const Point offset = Point{x + 0.5, y + 0.5} - a;
      const double toward_b = cross(offset, c - a) / area;
      const double toward_c = cross(b - a, offset) / area;
      if (std::min({toward_b, toward_c, 1 - toward_b - toward_c}) >= -1e-9)
        visit(x, y, toward_b, toward_c);
    }
  }
}

}  // namespace fieldgrad::picture
