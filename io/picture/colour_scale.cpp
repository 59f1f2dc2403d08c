#include "io/picture/colour_scale.hpp"

#include <numbers>
#include <random>

#include "io/picture/axis.hpp"
#include "io/picture/lettering.hpp"

namespace fieldgrad::picture {
namespace {

// A point of Ottosson's Oklab space, in polar form.
Colour from_oklab(double lightness, double chroma, double degrees) {
  const double hue = degrees * std::numbers::pi / 180;
  const double a = chroma * std::cos(hue);
  const double b = chroma * std::sin(hue);
  const double l = std::pow(lightness + 0.3963378 * a + 0.2158038 * b, 3);
  const double m = std::pow(lightness - 0.1055613 * a - 0.0638542 * b, 3);
  const double s = std::pow(lightness - 0.0894842 * a - 1.2914855 * b, 3);
  const auto encoded = [](double linear) {
    const double level =
        linear < 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
    return static_cast<std::uint8_t>(std::lround(255 * std::clamp(level, 0.0, 1.0)));
  };
  return {encoded(4.0767417 * l - 3.3077116 * m + 0.2309699 * s),
          encoded(-1.2684380 * l + 2.6097574 * m - 0.3413194 * s),
          encoded(-0.0041961 * l - 0.7034186 * m + 1.7076147 * s)};
}

// Lightness rises evenly while the hue turns. The chroma dips in the middle, where sRGB has no
// strong teal.
Colour rising_map(double t) {
  return from_oklab(0.30 + 0.62 * t, 0.125 + t * (-0.155 + t * 0.215), 300 - 197 * t);
}

// Both signs darken alike, so that neither draws the eye more.
Colour diverging_map(double t) {
  const double size = std::abs(2 * t - 1);
  return from_oklab(0.99 - 0.57 * size, size * (0.31 - 0.16 * size), t < 0.5 ? 255 : 27);
}

std::array<Colour, 256> table_of(Colour (*map)(double)) {
  std::array<Colour, 256> table;
  for (std::size_t n = 0; n < table.size(); ++n) {
    table[n] = map(static_cast<double>(n) / (table.size() - 1));
  }
  return table;
}

// One value from each of some 30,000 equal stretches. A fixed stride could fall in step with the
// rows of the grid.
std::vector<double> finite_sample(std::span<const double> values) {
  const std::size_t stretch = values.size() / 32768 + 1;
  std::minstd_rand random;
  std::vector<double> sample;
  for (std::size_t start = 0; start + stretch <= values.size(); start += stretch) {
    const double value = values[start + random() % stretch];
    if (std::isfinite(value)) sample.push_back(value);
  }
  return sample;
}

// `side` is a unit step away from the bar, up or down.
void draw_arrow_head(Canvas& canvas, Point base, Point side, int width, Colour colour,
                     const std::string& text) {
  constexpr int height = 18;
  for (int row = 0; row < height; ++row) {
    const Point half{width / 2.0 * (1 - (row + 1.0) / height), 0};
    const Point middle = base + (row + 0.5) * side;
    canvas.hairline(middle - half, middle + half, colour);
  }
  const Point tip = base + height * side;
  for (const double x : {-width / 2.0, width / 2.0}) canvas.hairline(base + Point{x, 0}, tip, ink);
  draw_text(canvas, tip + 12 * side, text, {.size = 13, .colour = soft_ink});
}

}  // namespace

ColourScale::ColourScale(Range extremes)
    : extremes_(extremes), shown_(extremes), table_(table_of(rising_map)) {
  if (extremes.is_constant()) shown_.low = shown_.high;
}

ColourScale ColourScale::without_outliers(std::span<const double> values) {
  ColourScale scale(finite_range(values));
  std::vector<double> sample = finite_sample(values);
  const auto tail = std::ssize(sample) / 100;
  if (tail == 0) return scale;
  const auto ranked = [&](std::ptrdiff_t rank) {
    std::ranges::nth_element(sample, sample.begin() + rank);
    return sample[rank];
  };
  const Range bulk{ranked(tail), ranked(std::ssize(sample) - 1 - tail)};
  // Where the bulk is flat, the outliers are all there is to see.
  if (bulk.is_constant() || bulk.span() < 1e-6 * scale.extremes_.span()) return scale;
  if (scale.extremes_.high - bulk.high > bulk.span()) scale.shown_.high = bulk.high;
  if (bulk.low - scale.extremes_.low > bulk.span()) scale.shown_.low = bulk.low;
  return scale;
}

ColourScale ColourScale::centred(std::span<const double> values) {
  ColourScale scale(finite_range(values));
  scale.table_ = table_of(diverging_map);
  if (scale.empty()) return scale;
  double limit = scale.extremes_.magnitude();
  std::vector<double> sizes = finite_sample(values);
  for (double& size : sizes) size = std::abs(size);
  // Where no wave has arrived there is only rounding, which must not set the scale.
  std::erase_if(sizes, [&](double size) { return size <= 1e-6 * limit; });
  if (sizes.size() >= 100) {
    const auto percentile = sizes.end() - 1 - std::ssize(sizes) / 100;
    std::ranges::nth_element(sizes, percentile);
    limit = *percentile;
  }
  scale.shown_ = {-limit, limit};
  return scale;
}

std::string ColourScale::summary() const {
  if (empty()) return "no material";
  const bool clipped =
      !extremes_.is_constant() && (shown_.low > extremes_.low || shown_.high < extremes_.high);
  return extremes_text(extremes_) + (clipped ? "   (colours clip the outermost 1%)" : "");
}

void ColourScale::draw_bar(Canvas& canvas, const std::string& label) const {
  if (empty()) return;
  const Box bar{.left = 850, .top = 130, .width = 22, .height = canvas.height() - 230};
  for (int y = bar.top; y < bar.bottom(); ++y) {
    const double value = shown_.low + shown_.span() * (bar.bottom() - y - 0.5) / bar.height;
    std::fill_n(&canvas.pixel(bar.left, y), bar.width, (*this)(value));
  }
  const Point to_centre{0.5, 0};
  if (shown_.high < extremes_.high) {
    draw_arrow_head(canvas, bar.at(0.5, 1) + to_centre, {0, -1}, bar.width, at(1),
                    "up to " + number_text(extremes_.high, extremes_));
  }
  if (shown_.low > extremes_.low && !extremes_.is_constant()) {
    draw_arrow_head(canvas, bar.at(0.5, 0) + to_centre, downward, bar.width, at(0),
                    "down to " + number_text(extremes_.low, extremes_));
  }
  canvas.outline(bar, ink);
  draw_axis(canvas, {bar.at(1, 0), bar.at(1, 1), shown_, rightward}, label);
}

}  // namespace fieldgrad::picture
