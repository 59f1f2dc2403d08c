#include "io/picture/curve.hpp"

#include <array>

#include "fieldgrad/io/picture.hpp"
#include "io/file.hpp"
#include "io/picture/lettering.hpp"

namespace fieldgrad {
namespace picture {
namespace {

constexpr Box frame{.left = 125, .top = 75, .width = 825, .height = 585};

// After the accent come Okabe and Ito's colours, which the colour-blind can tell apart.
Colour colour_of(std::size_t series) {
  constexpr std::array<Colour, 7> colours{
      {accent, {213, 94, 0}, {0, 158, 115}, {204, 121, 167}, {230, 159, 0}, {86, 180, 233}, ink}};
  return colours[series % colours.size()];
}

struct Scale {
  std::vector<double> Series::* values;
  std::string label;
  bool logarithmic = false;
};

// Turns the values into exponents if the scale is logarithmic. The range has a margin, so that no
// marker sits on the frame.
Range plotted_range(std::vector<Series>& series, const Scale& scale) {
  Range range{HUGE_VAL, -HUGE_VAL};
  for (Series& one : series) {
    std::vector<double>& values = one.*scale.values;
    if (scale.logarithmic) {
      for (double& value : values) value = std::log10(value);
    }
    const Range own = finite_range(values);
    range = {std::min(range.low, own.low), std::max(range.high, own.high)};
  }
  if (range.low > range.high || range.magnitude() == 0) return {-1, 1};
  const double margin = 0.04 * (range.is_constant() ? range.magnitude() : range.span());
  return {range.low - margin, range.high + margin};
}

void draw_line(Canvas& canvas, const Axis& across, const Axis& upward, const Series& series,
               Colour colour) {
  const std::vector<double>& x = series.x;
  const std::vector<double>& y = series.y;
  const auto known = [&](std::size_t n) { return std::isfinite(x[n]) && std::isfinite(y[n]); };
  const auto point = [&](std::size_t n) { return Point{across.at(x[n]).x, upward.at(y[n]).y}; };
  const double marker_radius = x.size() <= 100 ? 4 : 1.5;
  // What the line has covered since it entered this column of pixels. Going over it again would
  // change nothing, and a million noisy values would take a minute.
  double column = 0;
  Range covered;
  for (std::size_t n = 0; n < x.size(); ++n) {
    if (!known(n)) continue;
    const Point at = point(n);
    const bool joined = n > 0 && known(n - 1);
    if (!joined || x.size() <= Canvas::width || std::floor(at.x) != column) {
      column = std::floor(at.x);
      covered = {at.y, at.y};
    } else if (at.y >= covered.low && at.y <= covered.high) {
      continue;
    }
    covered = {std::min(covered.low, at.y), std::max(covered.high, at.y)};
    if (joined) canvas.line(point(n - 1), at, colour, 2);
    canvas.disc(at, marker_radius, colour);
  }
}

// In a row above the frame, where it hides no line.
void draw_legend(Canvas& canvas, const std::vector<Series>& series) {
  constexpr double stroke = 22;
  constexpr double gap = 6;
  constexpr double beside_name = stroke + 4 * gap;
  const double share = (Canvas::width - 20) / static_cast<double>(series.size());
  const Lettering style{.room = std::max(share - beside_name, 20.0)};
  double width = 0;
  for (const Series& one : series) width += text_extent(one.name, style).x + beside_name;
  Point pen{(Canvas::width - width + 3 * gap) / 2, frame.top - 13};
  for (std::size_t n = 0; n < series.size(); ++n) {
    const std::string& name = series[n].name;
    canvas.line(pen, pen + Point{stroke, 0}, colour_of(n), 3);
    draw_text(canvas, centre_beside(pen + Point{stroke + gap, 0}, rightward, name, style), name,
              style);
    pen.x += text_extent(name, style).x + beside_name;
  }
}

Chart chart_of(std::vector<Series> series, const Scale& x, const Scale& y) {
  Canvas canvas;
  const Axis across{frame.at(0, 0), frame.at(1, 0), plotted_range(series, x), downward,
                    x.logarithmic};
  const Axis upward{frame.at(0, 0), frame.at(0, 1), plotted_range(series, y), leftward,
                    y.logarithmic};
  draw_grid_lines(canvas, across, upward);
  draw_grid_lines(canvas, upward, across);
  canvas.outline(frame, ink);
  draw_axis(canvas, across, x.label);
  draw_axis(canvas, upward, y.label);
  for (std::size_t n = 0; n < series.size(); ++n) {
    draw_line(canvas, across, upward, series[n], colour_of(n));
  }
  if (series.size() > 1) draw_legend(canvas, series);
  return {std::move(canvas), across, upward};
}

void draw_chart(const std::filesystem::path& path, std::vector<Series> series,
                const std::string& title, const Scale& x, const Scale& y) {
  for (const Series& one : series) {
    if (one.x.size() == one.y.size()) continue;
    refuse_file(path, "cannot show {} values of x against {} of y", one.x.size(), one.y.size());
  }
  Canvas canvas = chart_of(std::move(series), x, y).canvas;
  draw_heading(canvas, title, "");
  canvas.write_png(path);
}

}  // namespace

Chart curve_chart(std::vector<double> x, std::vector<double> y, const std::string& x_label,
                  const std::string& y_label) {
  return chart_of({{.x = std::move(x), .y = std::move(y)}}, {&Series::x, x_label},
                  {&Series::y, y_label});
}

void draw_lines(const std::filesystem::path& path, const std::vector<Series>& series,
                const std::string& title, const std::string& x_label, const std::string& y_label) {
  draw_chart(path, series, title, {&Series::x, x_label}, {&Series::y, y_label});
}

}  // namespace picture

void draw_curve(const std::filesystem::path& path, std::span<const double> x,
                std::span<const double> y, const std::string& title, const std::string& x_label,
                const std::string& y_label) {
  picture::draw_chart(path, {{.x = {x.begin(), x.end()}, .y = {y.begin(), y.end()}}}, title,
                      {&Series::x, x_label}, {&Series::y, y_label});
}

void draw_convergence(const std::filesystem::path& path, const std::vector<Series>& series,
                      const std::string& title, const std::string& x_label,
                      const std::string& y_label, bool log_x) {
  picture::draw_chart(path, series, title, {&Series::x, x_label, log_x},
                      {&Series::y, y_label, true});
}

}  // namespace fieldgrad
