#pragma once

#include <string>

#include "io/picture/canvas.hpp"
#include "io/picture/ticks.hpp"

namespace fieldgrad::picture {

inline constexpr Point leftward{-1, 0};
inline constexpr Point rightward{1, 0};
inline constexpr Point downward{0, 1};

/// A line on the canvas along which a value runs from `range.low` to `range.high`.
struct Axis {
  Point from;
  Point to;
  Range range;
  /// The unit direction in which its ticks and labels lie.
  Point outward;
  /// Whether `range` and the values are exponents of ten.
  bool logarithmic = false;
  /// Whether ticks lie only at whole numbers.
  bool counting = false;

  Point at(double value) const { return from + range.fraction(value) * (to - from); }
  Ticks ticks() const {
    const double pitch = 36 + 24 * std::abs(outward.y);  // Labels side by side need more room.
    const double intervals = std::max(length(to - from) / pitch, 2.0);
    if (counting) return round_ticks(range, std::min(intervals, range.span()));
    return logarithmic ? logarithmic_ticks(range, intervals) : round_ticks(range, intervals);
  }
};

/// The line, its ticks, as many of their labels as fit, and its name.
void draw_axis(Canvas& canvas, const Axis& axis, const std::string& name);

/// A pale line from each tick of `axis`, as long as `other` and along it.
void draw_grid_lines(Canvas& canvas, const Axis& axis, const Axis& other);

}  // namespace fieldgrad::picture
