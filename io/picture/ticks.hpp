// Round numbers along an axis, and how they are written.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

namespace fieldgrad::picture {

struct Range {
  double low = 0;
  double high = 0;

  double span() const { return high - low; }
  double magnitude() const { return std::max(std::abs(low), std::abs(high)); }
  /// 0 at `low` and 1 at `high`.
  double fraction(double value) const { return span() > 0 ? (value - low) / span() : 0.5; }
  /// Whether the ends differ by no more than a solver's error.
  bool is_constant() const { return span() <= 1e-6 * magnitude(); }
};

/// Of the finite values. `low` exceeds `high` if there are none.
Range finite_range(std::span<const double> values);

/// Four digits, or more if it takes more to tell the ends of `range` apart.
std::string number_text(double value, Range range = {});

/// Such as "min 0.25   max 1.5×10⁸".
std::string extremes_text(Range range);

struct Ticks {
  std::vector<double> values;
  std::vector<std::string> labels;
  /// Such as "  (×10⁶)" if the labels count in millions. It follows the name of the axis.
  std::string multiplier;
};

/// Multiples of 1, 2 or 5 times a power of ten, with at most `intervals` steps in the range.
/// A range of one value gets that value.
Ticks round_ticks(Range range, double intervals);

/// The same on a logarithmic axis, where `range` and the ticks' values are exponents of ten.
Ticks logarithmic_ticks(Range range, double intervals);

}  // namespace fieldgrad::picture
