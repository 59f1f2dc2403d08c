#include "io/point_grid.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "io/file.hpp"

namespace fieldgrad {

Grid grid_of_points(const std::filesystem::path& path, const NdArray& values,
                    const std::vector<double>& spacing, const std::vector<double>& origin) {
  const Shape& shape = values.shape();
  if (shape.empty() || shape.size() > 3 || values.size() == 0) {
    refuse_file(path, "cannot be made from values of shape {}; it needs points along 1 to 3 axes",
                describe_shape(shape));
  }
  Grid grid{.cells = {shape.rbegin(), shape.rend()}, .spacing = spacing, .origin = origin};
  for (Index& cells : grid.cells) cells = std::max<Index>(cells - 1, 1);
  const auto is_length = [](double value) { return std::isnormal(value) && value > 0; };
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if ((spacing.size() != 1 && spacing.size() != shape.size()) ||
      (!origin.empty() && origin.size() != shape.size()) ||
      !std::ranges::all_of(spacing, is_length) || !std::ranges::all_of(origin, is_finite)) {
    refuse_file(path,
                "cannot be made from values of shape {} with spacing {} and origin {}; each axis "
                "needs a positive spacing and a finite origin",
                describe_shape(shape), spacing, origin);
  }
  return grid;
}

}  // namespace fieldgrad
