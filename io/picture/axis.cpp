#include "io/picture/axis.hpp"

#include "io/picture/lettering.hpp"

namespace fieldgrad::picture {

void draw_axis(Canvas& canvas, const Axis& axis, const std::string& name) {
  constexpr double tick_length = 5;
  constexpr double label_gap = 10;
  const Ticks ticks = axis.ticks();
  Point largest;
  for (const std::string& label : ticks.labels) {
    const Point extent = text_extent(label);
    largest = {std::max(largest.x, extent.x), extent.y};
  }

  canvas.hairline(axis.from, axis.to, ink);
  Point last_labelled{-Canvas::width, 0};
  // From the far end, which says the most where only one label fits.
  for (std::size_t n = ticks.values.size(); n-- > 0;) {
    const Point at = axis.at(ticks.values[n]);
    canvas.hairline(at, at + tick_length * axis.outward, ink);
    const Point gap = at - last_labelled;
    if (std::abs(gap.x) < largest.x + 6 && std::abs(gap.y) < largest.y + 2) continue;
    const std::string& label = ticks.labels[n];
    draw_text(canvas, centre_beside(at + label_gap * axis.outward, axis.outward, label), label);
    last_labelled = at;
  }

  // To the right lies the colour bar, so there the multiplier goes under the name.
  const bool stacked = axis.outward.x > 0.5 && axis.outward.y != 0 && !ticks.multiplier.empty();
  const std::string text = stacked ? name : name + ticks.multiplier;
  const bool turned = axis.outward.y == 0 && text.size() > 1;
  const Lettering style{
      .size = 16, .turned = turned, .room = turned ? canvas.height() - 100.0 : Canvas::width - 200};
  const double depth = std::abs(axis.outward.x) * largest.x + std::abs(axis.outward.y) * largest.y;
  const Point anchor = 0.5 * (axis.from + axis.to) + (label_gap + depth + 16) * axis.outward;
  draw_text(canvas, centre_beside(anchor, axis.outward, text, style), text, style);
  if (stacked) draw_text(canvas, anchor + Point{-8, 24}, ticks.multiplier);
}

void draw_grid_lines(Canvas& canvas, const Axis& axis, const Axis& other) {
  for (const double tick : axis.ticks().values) {
    canvas.hairline(axis.at(tick), axis.at(tick) + (other.to - other.from), grid_ink);
  }
}

}  // namespace fieldgrad::picture
