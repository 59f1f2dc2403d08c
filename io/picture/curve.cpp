#include "fieldgrad/io/picture.hpp"
#include "io/file.hpp"
#include "io/picture/axis.hpp"
#include "io/picture/lettering.hpp"

namespace fieldgrad {
namespace {

// The values with a margin, so that no marker sits on the frame.
picture::Range plotted_range(std::span<const double> values) {
  const picture::Range range = picture::finite_range(values);
  if (range.low > range.high || range.magnitude() == 0) return {-1, 1};
  const double margin = 0.04 * (range.is_constant() ? range.magnitude() : range.span());
  return {range.low - margin, range.high + margin};
}

}  // namespace

void draw_curve(const std::filesystem::path& path, std::span<const double> x,
                std::span<const double> y, const std::string& title, const std::string& x_label,
                const std::string& y_label) {
  using namespace picture;
  if (x.size() != y.size()) {
    refuse_file(path, "cannot show {} values of x against {} of y", x.size(), y.size());
  }
  Canvas canvas;
  const Box box{.left = 125, .top = 70, .width = 825, .height = 590};
  const Axis across{box.at(0, 0), box.at(1, 0), plotted_range(x), downward};
  const Axis upward{box.at(0, 0), box.at(0, 1), plotted_range(y), leftward};
  for (const auto& [axis, other] : {std::pair(across, upward), std::pair(upward, across)}) {
    for (const double tick : axis.ticks().values) {
      canvas.hairline(axis.at(tick), axis.at(tick) + (other.to - other.from), grid_ink);
    }
  }
  canvas.outline(box, ink);
  draw_axis(canvas, across, x_label);
  draw_axis(canvas, upward, y_label);

  const auto known = [&](std::size_t n) { return std::isfinite(x[n]) && std::isfinite(y[n]); };
  const auto point = [&](std::size_t n) { return Point{across.at(x[n]).x, upward.at(y[n]).y}; };
  const double marker_radius = x.size() <= 100 ? 4 : 1.5;
  for (std::size_t n = 0; n < x.size(); ++n) {
    if (!known(n)) continue;
    if (n > 0 && known(n - 1)) canvas.line(point(n - 1), point(n), accent, 2);
    canvas.disc(point(n), marker_radius, accent);
  }
  draw_heading(canvas, title, "");
  canvas.write_png(path);
}

}  // namespace fieldgrad
