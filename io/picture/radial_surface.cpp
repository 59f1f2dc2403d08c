#include "io/picture/radial_surface.hpp"

#include "io/picture/lettering.hpp"
#include "io/picture/triangle.hpp"

namespace fieldgrad::picture {
namespace {

// The mesh has its vertices every 2.5 degrees, which takes in the axes and the face diagonals.
constexpr int meridians = 144;
constexpr int parallels = meridians / 2 + 1;
constexpr double axis_length = 1.14;  // The largest radius is 1.

int vertex_at(int parallel, int meridian) {
  return std::clamp(parallel, 0, parallels - 1) * meridians + (meridian + meridians) % meridians;
}

struct Vertex {
  Point point;
  double nearness = 0;
  double value = 0;
  double light = 0;
};

// A canvas on which what is nearer hides what is farther.
class Scene {
 public:
  explicit Scene(Canvas& canvas)
      : canvas_(canvas), nearness_(Canvas::width * canvas.height(), -HUGE_VALF) {}

  void triangle(const Vertex& a, const Vertex& b, const Vertex& c, const ColourScale& scale) {
    if (cross(b.point - a.point, c.point - a.point) > 0) return;  // It faces away.
    for_each_pixel(a.point, b.point, c.point, [&](int x, int y, double toward_b, double toward_c) {
      const auto here = [&](double Vertex::* part) {
        return a.*part + toward_b * (b.*part - a.*part) + toward_c * (c.*part - a.*part);
      };
      if (here(&Vertex::nearness) <= nearness_at(x, y)) return;
      nearness_at(x, y) = static_cast<float>(here(&Vertex::nearness));
      canvas_.pixel(x, y) = lit(scale(here(&Vertex::value)), here(&Vertex::light));
    });
  }

  // The line from -end to end, where the triangles do not hide it.
  void diameter(const Camera& camera, const Vector& end) {
    constexpr int pieces = 200;
    for (int n = -pieces; n < pieces; ++n) {
      const Vector start = scaled(static_cast<double>(n) / pieces, end);
      const Point from = camera.project(start);
      const float surface = nearness_at(static_cast<int>(from.x), static_cast<int>(from.y));
      if (dot(start, camera.toward_eye) < surface) continue;
      canvas_.line(from, camera.project(scaled((n + 1.0) / pieces, end)), soft_ink, 1);
    }
  }

 private:
  float& nearness_at(int x, int y) { return nearness_[y * Canvas::width + x]; }

  Canvas& canvas_;
  std::vector<float> nearness_;
};

// From a lamp above and to the left of the eye.
double light_at(const std::vector<Vector>& positions, int parallel, int meridian,
                const Camera& camera) {
  const auto chord = [&](int north, int east) {
    return difference(positions[vertex_at(parallel + north, meridian + east)],
                      positions[vertex_at(parallel - north, meridian - east)]);
  };
  Vector normal = cross(chord(0, 1), chord(1, 0));
  if (dot(normal, normal) < 1e-28) normal = {0, 0, parallel > parallels / 2 ? 1.0 : -1.0};
  const double facing = 0.8 * dot(normal, camera.toward_eye) + 0.48 * dot(normal, camera.up) -
                        0.36 * dot(normal, camera.right);
  return 0.7 + 0.3 * facing / std::sqrt(dot(normal, normal));
}

}  // namespace

ColourScale draw_radial_surface(Canvas& canvas,
                                const std::function<double(const Vector&)>& radius) {
  std::vector<Vector> positions;
  std::vector<double> radii;
  for (int n = 0; n < parallels * meridians; ++n) {
    constexpr double step = 360 * degree / meridians;
    const int parallel = n / meridians;
    positions.push_back(direction_at(n % meridians * step, parallel * step - 90 * degree));
    radii.push_back(radius(positions.back()));
  }
  const ColourScale scale(finite_range(radii));
  for (std::size_t n = 0; n < radii.size(); ++n) {
    positions[n] = scaled(radii[n] > 0 ? radii[n] / scale.extremes().high : 0, positions[n]);
  }

  Camera camera(30 * degree, 22 * degree);
  camera.origin = {440, 410};
  camera.zoom = 265;
  std::vector<Vertex> vertices(positions.size());
  for (int n = 0; n < std::ssize(positions); ++n) {
    vertices[n] = {.point = camera.project(positions[n]),
                   .nearness = dot(positions[n], camera.toward_eye),
                   .value = radii[n],
                   .light = light_at(positions, n / meridians, n % meridians, camera)};
  }

  Scene scene(canvas);
  for (int p = 0; p + 1 < parallels; ++p) {
    for (int m = 0; m < meridians; ++m) {
      const auto at = [&](int north, int east) { return vertices[vertex_at(p + north, m + east)]; };
      scene.triangle(at(0, 0), at(0, 1), at(1, 1), scale);
      scene.triangle(at(0, 0), at(1, 1), at(1, 0), scale);
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    // Each is as long on the canvas, so that its name clears the surface.
    Vector unit{};
    unit[axis] = 1;
    const double foreshortening = length(camera.project(unit) - camera.origin) / camera.zoom;
    scene.diameter(camera, scaled(axis_length / foreshortening, unit));
    draw_text(canvas, camera.project(scaled((axis_length + 0.05) / foreshortening, unit)),
              std::string(1, "xyz"[axis]), {.size = 16});
  }
  return scale;
}

}  // namespace fieldgrad::picture
