#pragma once

#include <array>
#include <numbers>

#include "io/picture/canvas.hpp"

namespace fieldgrad::picture {

using Vector = std::array<double, 3>;

inline constexpr double degree = std::numbers::pi / 180;

/// On the faces of a solid that look along x, y and z.
inline constexpr Vector face_light{0.82, 0.92, 1.0};

inline double dot(const Vector& a, const Vector& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

inline Vector scaled(double factor, const Vector& a) {
  return {factor * a[0], factor * a[1], factor * a[2]};
}

inline Vector difference(const Vector& a, const Vector& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

inline Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// Azimuth turns from x toward y; elevation rises toward z.
inline Vector direction_at(double azimuth, double elevation) {
  return {std::cos(azimuth) * std::cos(elevation), std::sin(azimuth) * std::cos(elevation),
          std::sin(elevation)};
}

/// An orthographic view with z up.
struct Camera {
  Camera(double azimuth, double elevation)
      : toward_eye(direction_at(azimuth, elevation)),
        right(direction_at(azimuth + 90 * degree, 0)),
        up(direction_at(azimuth, elevation + 90 * degree)) {}

  Point project(const Vector& position) const {
    return origin + zoom * Point{dot(position, right), -dot(position, up)};
  }

  Vector toward_eye;
  Vector right;
  Vector up;
  /// Where (0, 0, 0) appears.
  Point origin;
  /// Pixels per unit of length.
  double zoom = 1;
};

}  // namespace fieldgrad::picture
