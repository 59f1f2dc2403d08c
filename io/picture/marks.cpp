#include "io/picture/marks.hpp"

#include <set>

#include "io/picture/camera.hpp"
#include "io/picture/triangle.hpp"

namespace fieldgrad::picture {
namespace {

struct Sign {
  int tips = 0;
  /// The radius between two tips, as a share of theirs.
  double waist = 0;
  /// From the centre to the first tip, in pixels downward, where there is room.
  double reach = 0;
  Colour fill;
};

void draw_sign(Canvas& canvas, Point centre, const Sign& sign, double shrink) {
  const auto corner = [&](int n) {
    const double angle = n * 180 * degree / sign.tips;
    const double radius = shrink * sign.reach * (n % 2 == 0 ? 1 : sign.waist);
    return centre + radius * Point{std::sin(angle), std::cos(angle)};
  };
  for (int n = 0; n < 2 * sign.tips; ++n) {
    for_each_pixel(centre, corner(n), corner(n + 1),
                   [&](int x, int y, double, double) { canvas.blend(x, y, sign.fill, 1); });
  }
  for (int n = 0; n < 2 * sign.tips; ++n) canvas.line(corner(n), corner(n + 1), ink, shrink);
}

void draw_signs(Canvas& canvas, std::span<const Point> points, const Sign& sign, double smallest) {
  // Only one for each few pixels, since more could not be told apart.
  std::set<std::pair<int, int>> taken;
  std::vector<Point> shown;
  for (const Point point : points) {
    const bool is_new =
        taken.emplace(static_cast<int>(point.x / 5), static_cast<int>(point.y / 5)).second;
    if (is_new) shown.push_back(point);
  }
  const double shrink =
      std::clamp(std::sqrt(50 / (static_cast<double>(shown.size()) + 1)), smallest, 1.0);
  for (const Point point : shown) draw_sign(canvas, point, sign, shrink);
}

}  // namespace

void draw_marks(Canvas& canvas, std::span<const Point> sources, std::span<const Point> receivers) {
  draw_signs(canvas, receivers, {.tips = 3, .waist = 0.5, .reach = 6, .fill = receiver_fill}, 0.4);
  draw_signs(canvas, sources, {.tips = 5, .waist = 0.45, .reach = -10, .fill = source_fill}, 0.55);
}

}  // namespace fieldgrad::picture
