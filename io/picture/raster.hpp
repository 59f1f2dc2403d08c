// Evenly spaced values as pixels.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"
#include "io/picture/colour_scale.hpp"

namespace fieldgrad::picture {

inline constexpr Colour missing_ink{150, 150, 150};

/// How the values along one axis meet its pixels.
struct Sampling {
  Index count = 0;
  /// Whether the values lie on points from edge to edge, and are interpolated between them.
  /// Otherwise each fills a band of its own.
  bool smooth = true;
  /// Whether a pixel that covers several values shows the largest in size, and not their mean, in
  /// which a thin event would fade and the lobes of a wave would cancel.
  bool peaks = false;
};

/// Fills `pixels` from the `count` values that lie `stride` apart. A pixel is NaN where it covers
/// no finite value.
void resample(const double* values, Index stride, const Sampling& sampling,
              std::span<double> pixels);

/// Values for a box, from its top left corner.
struct Raster {
  std::span<const double> values;
  Sampling across;
  Sampling down;
  /// Whether the values of a column follow one another, and not those of a row.
  bool by_columns = false;
};

void paint(Canvas& canvas, const Box& box, const Raster& raster, const ColourScale& scale);

std::vector<double> as_doubles(const NdArray& values);

/// The start of a heading's note: `summary`, and how many values are not finite.
std::string with_gaps(const std::string& summary, std::span<const double> values);

}  // namespace fieldgrad::picture
