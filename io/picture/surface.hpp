#pragma once

#include <span>
#include <vector>

#include "io/picture/colour_scale.hpp"

namespace fieldgrad::picture {

struct Corner {
  /// On the canvas.
  Point point;
  /// Toward the eye, in units of the body's longest side.
  double nearness = 0;
  double value = 0;
};

/// Triangles and quadrilaterals with their edges, of which the nearer hide the farther. Each pixel
/// is the mean of several samples.
class Surface {
 public:
  /// With an empty `scale` all have one pale colour.
  Surface(const Box& box, const ColourScale& scale);

  /// The corners must lie within a pixel of the box. `light` is as for `lit`.
  void add(std::span<const Corner> corners, double light);

  /// Also draws a line wherever a surface ends in front of something else.
  void paint(Canvas& canvas) const;

 private:
  struct Sample {
    float nearness = -HUGE_VALF;
    Colour colour;
  };

  /// Samples along a pixel's side, and pixels of margin around the box.
  static constexpr int fineness = 3;
  static constexpr int margin = 2;

  Box box_;
  const ColourScale& scale_;
  int stride_;
  std::vector<Sample> samples_;
};

}  // namespace fieldgrad::picture
