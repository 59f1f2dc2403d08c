#include "fieldgrad/io/picture.hpp"
#include "io/file.hpp"
#include "io/picture/axis.hpp"
#include "io/picture/lettering.hpp"
#include "io/picture/radial_surface.hpp"

namespace fieldgrad {
namespace picture {
namespace {

// Returns the range of the radius.
Range draw_polar_curve(Canvas& canvas, const std::function<double(const Vector&)>& radius,
                       const std::string& label) {
  constexpr int samples = 720;
  constexpr double step = 360 * degree / samples;
  constexpr Point centre{540, 405};
  constexpr double rim = 290;
  std::vector<double> radii(samples);
  for (int n = 0; n < samples; ++n) radii[n] = radius(direction_at(n * step, 0));
  const Range extremes = finite_range(radii);
  const Range range{0, extremes.high > 0 ? 1.06 * extremes.high : 1};

  const auto heading = [](int n) { return Point{std::cos(n * step), -std::sin(n * step)}; };
  const auto trace = [&](const auto& value_at, Colour colour, double thickness) {
    const auto point = [&](int n) {
      return centre + rim * range.fraction(value_at(n % samples)) * heading(n);
    };
    for (int n = 0; n < samples; ++n) canvas.line(point(n), point(n + 1), colour, thickness);
  };

  // The scale stands beside the circle, level with its upper half.
  const Point foot = centre - Point{rim + 75, 0};
  const Axis scale{foot, foot - Point{0, rim}, range, leftward};
  for (const double tick : scale.ticks().values) {
    if (tick == 0) continue;
    trace([tick](int) { return tick; }, grid_ink, 1);
    canvas.hairline(scale.at(tick), {centre.x, scale.at(tick).y}, mix(paper, grid_ink, 0.5));
  }
  for (int angle = 0; angle < 360; angle += 30) {
    const Point side = heading(angle * samples / 360);
    const std::string text = fmt::format("{}°{}", angle,
                                         angle == 0    ? " (x)"
                                         : angle == 90 ? " (y)"
                                                       : "");
    canvas.hairline(centre, centre + rim * side, grid_ink);
    draw_text(canvas, centre_beside(centre + (rim + 9) * side, side, text), text);
  }
  trace([&](int) { return range.high; }, soft_ink, 1);
  draw_axis(canvas, scale, label);
  trace([&](int n) { return radii[n]; }, accent, 2.5);
  return extremes;
}

}  // namespace
}  // namespace picture

void draw_directional(const std::filesystem::path& path, int dimension,
                      const std::function<double(const std::array<double, 3>&)>& value,
                      const std::string& title, const std::string& label) {
  using namespace picture;
  if (dimension != 2 && dimension != 3) {
    refuse_file(path, "cannot show directions in {} dimensions, only in 2 or 3", dimension);
  }
  const auto radius = [&](const Vector& direction) {
    const double result = value(direction);
    return std::isfinite(result) && result > 0 ? result : 0;
  };
  Canvas canvas;
  if (dimension == 2) {
    draw_heading(canvas, title, extremes_text(draw_polar_curve(canvas, radius, label)));
  } else {
    const ColourScale scale = draw_radial_surface(canvas, radius);
    scale.draw_bar(canvas, label);
    draw_heading(canvas, title, scale.summary());
  }
  canvas.write_png(path);
}

}  // namespace fieldgrad
