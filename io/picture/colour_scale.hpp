#pragma once

#include <array>
#include <span>
#include <string>

#include "io/picture/canvas.hpp"
#include "io/picture/ticks.hpp"

namespace fieldgrad::picture {

/// From dark violet for the lowest value to yellow for the highest, evenly in perceived lightness.
class ColourScale {
 public:
  /// Covers all of `extremes`.
  explicit ColourScale(Range extremes);

  /// Covers the finite values, less the 1% at either end if those would take most of the scale.
  static ColourScale without_outliers(std::span<const double> values);

  /// From blue through white at zero to red. It ends at the 99th percentile of the sizes.
  static ColourScale centred(std::span<const double> values);

  bool empty() const { return extremes_.low > extremes_.high; }
  Range extremes() const { return extremes_; }
  /// What the bar covers.
  Range shown() const { return shown_; }

  Colour operator()(double value) const { return at(shown_.fraction(value)); }

  /// The extremes, and whether the bar is clipped.
  std::string summary() const;

  /// At the right of the canvas. An end that is clipped has an arrow head.
  void draw_bar(Canvas& canvas, const std::string& label) const;

 private:
  Colour at(double fraction) const {
    return table_[fraction > 0 ? static_cast<int>(std::min(fraction * 256, 255.0)) : 0];
  }

  Range extremes_;
  Range shown_;
  std::array<Colour, 256> table_;
};

}  // namespace fieldgrad::picture
