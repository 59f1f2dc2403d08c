#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <vector>

namespace fieldgrad::picture {

/// In pixels from the top left corner, y downward. Pixel (0, 0) has its centre at (0.5, 0.5).
struct Point {
  double x = 0;
  double y = 0;
};

inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline Point operator*(double factor, Point a) { return {factor * a.x, factor * a.y}; }
inline double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
inline double length(Point a) { return std::sqrt(dot(a, a)); }

/// A rectangle of whole pixels.
struct Box {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;

  int right() const { return left + width; }
  int bottom() const { return top + height; }
  /// (0, 0) is the lower left corner and (1, 1) the upper right.
  Point at(double u, double v) const { return {left + u * width, bottom() - v * height}; }
};

/// sRGB.
struct Colour {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;
};

inline constexpr Colour paper{255, 255, 255};
inline constexpr Colour ink{34, 38, 44};
inline constexpr Colour soft_ink{104, 110, 120};
inline constexpr Colour grid_ink{224, 227, 231};
inline constexpr Colour accent{31, 98, 160};

inline Colour mix(Colour from, Colour to, double share) {
  const int weight = static_cast<int>(256 * share);
  const auto channel = [weight](int a, int b) {
    return static_cast<std::uint8_t>((a * (256 - weight) + b * weight + 128) >> 8);
  };
  return {channel(from.red, to.red), channel(from.green, to.green), channel(from.blue, to.blue)};
}

/// `light` runs from 0 for black to 1 for the colour itself.
inline Colour lit(Colour colour, double light) { return mix({}, colour, light); }

/// A sheet of pixels with anti-aliased strokes. Whatever falls outside it is dropped.
class Canvas {
 public:
  static constexpr int width = 1000;
  static constexpr int full_height = 750;

  explicit Canvas(int height = full_height);

  int height() const { return height_; }

  /// Unchecked.
  Colour& pixel(int x, int y) { return pixels_[y * width + x]; }

  void blend(int x, int y, Colour colour, double coverage);

  /// With round ends. One that is level or upright is moved onto the nearest pixels, to be sharp.
  void hairline(Point from, Point to, Colour colour);
  void line(Point from, Point to, Colour colour, double thickness);
  void disc(Point centre, double radius, Colour colour) {
    line(centre, centre, colour, 2 * radius);
  }
  void outline(const Box& box, Colour colour);

  void write_png(const std::filesystem::path& path) const;

 private:
  int height_;
  std::vector<Colour> pixels_;
};

}  // namespace fieldgrad::picture
