#include "fieldgrad/io/picture.hpp"
#include "io/file.hpp"
#include "io/picture/body.hpp"
#include "io/picture/colour_scale.hpp"
#include "io/picture/lettering.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace picture {
namespace {

struct Dot {
  Point at;  // From (0, 0) to (1, 1) across the outline.
  double value = 0;
};

// The axis in which the points spread least, and z among equals.
int line_of_sight(const NdArray& positions) {
  if (positions.shape()[1] == 2) return 2;
  return std::ranges::min({2, 1, 0}, {}, [&](int axis) {
    return finite_range(positions.component(axis).values<double>()).span();
  });
}

std::vector<Dot> visible_dots(const Grid& grid, const NdArray& positions,
                              std::span<const double> values, int across, int upward) {
  const Range width = extent_along(grid, across);
  const Range height = extent_along(grid, upward);
  const auto inside = [](double fraction) { return std::abs(fraction - 0.5) <= 0.51; };
  const double* position = positions.values<double>().data();
  std::vector<Dot> dots;
  dots.reserve(values.size());
  for (const double value : values) {
    const Point at{width.fraction(position[across]), height.fraction(position[upward])};
    if (inside(at.x) && inside(at.y) && std::isfinite(value)) dots.push_back({at, value});
    position += grid.dimension();
  }
  return dots;
}

}  // namespace
}  // namespace picture

void draw_points(const std::filesystem::path& path, const Grid& grid, const NdArray& positions,
                 std::span<const double> values, const std::string& title,
                 const std::string& label) {
  using namespace picture;
  expect_body(path, grid);
  const Shape shape{std::ssize(values), grid.dimension()};
  if (positions.shape() != shape) {
    refuse_file(path, "cannot show {} at positions of shape {}; it needs {}",
                counted(values.size(), "value"), describe_shape(positions.shape()),
                describe_shape(shape));
  }
  const int sight = line_of_sight(positions);
  const int across = sight == 0 ? 1 : 0;
  const int upward = sight == 2 ? 1 : 2;
  std::vector<Dot> dots = visible_dots(grid, positions, values, across, upward);
  if (grid.dimension() == 3) {
    std::ranges::sort(dots, {}, [](const Dot& dot) { return std::abs(dot.value); });
  }

  const ColourScale scale = ColourScale::without_outliers(values);
  const Proportions body = proportions_of(grid);
  auto [canvas, box] = fit({body.lengths[across], body.lengths[upward]});
  // Dots on a square lattice would nearly touch. The smallest still covers a pixel.
  const double pitch = std::sqrt(box.width * box.height / (static_cast<double>(dots.size()) + 1));
  const double radius = std::clamp(0.42 * pitch, 0.8, 7.0);
  for (const Dot& dot : dots) canvas.disc(box.at(dot.at.x, dot.at.y), radius, scale(dot.value));
  draw_outline(canvas, box, grid, across, upward);
  scale.draw_bar(canvas, label);

  std::string note = counted(values.size(), "point");
  if (grid.dimension() == 3) note += fmt::format(" seen along {}", "xyz"[sight]);
  if (dots.size() < values.size()) {
    note += fmt::format(", {} not shown", with_commas(values.size() - dots.size()));
  }
  if (!scale.empty()) note += note_gap + scale.summary();
  draw_heading(canvas, title, note + note_gap + body.note);
  canvas.write_png(path);
}

}  // namespace fieldgrad
