#include "fieldgrad/io/picture.hpp"
#include "io/file.hpp"
#include "io/picture/axis.hpp"
#include "io/picture/body.hpp"
#include "io/picture/facets.hpp"
#include "io/picture/lettering.hpp"
#include "io/picture/surface.hpp"
#include "io/sound_mesh.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace picture {
namespace {

MeshField field_of(const std::filesystem::path& path, const Mesh& mesh, const NdArray& values) {
  if (!values || values.size() == 0) return {};
  const bool on_nodes = values.shape() == Shape{mesh.node_count()};
  if (values.type() != Type::float64 || (!on_nodes && values.shape() != Shape{mesh.cell_count()})) {
    refuse_file(
        path,
        "cannot show {} of shape {}; it needs float64 of shape ({}) on cells or ({}) on nodes",
        name_of(values.type()), describe_shape(values.shape()), mesh.cell_count(),
        mesh.node_count());
  }
  return {values.values<double>(), on_nodes};
}

// A grid of one cell that just holds the mesh's cells.
Grid bounds_of(const std::filesystem::path& path, const Mesh& mesh) {
  const int dimension = mesh.dimension();
  const std::span<const double> nodes = mesh.nodes.values<double>();
  std::vector<Range> ranges(dimension, {HUGE_VAL, -HUGE_VAL});
  for (const ElementBlock& block : mesh.blocks) {
    if (dimension_of(block.type) != dimension) continue;
    for (const Index node : block.corners) {
      for (int axis = 0; axis < dimension; ++axis) {
        const double x = nodes[node * dimension + axis];
        ranges[axis] = {std::min(ranges[axis].low, x), std::max(ranges[axis].high, x)};
      }
    }
  }
  Grid grid{.cells = std::vector<Index>(dimension, 1), .spacing = {}};
  for (const Range& range : ranges) {
    if (!std::isnormal(range.span())) {
      refuse_file(path, "cannot show a mesh whose length along {} is {}", "xyz"[grid.origin.size()],
                  range.span());
    }
    grid.origin.push_back(range.low);
    grid.spacing.push_back(range.span());
  }
  return grid;
}

// Sorted by x. It breaks where one segment does not start at the end of the last.
Series curve_of(const Mesh& mesh, const MeshField& field, std::vector<Facet> segments) {
  const std::span<const double> x = mesh.nodes.values<double>();
  for (Facet& segment : segments) {
    if (x[segment.corners[0]] > x[segment.corners[1]])
      std::swap(segment.corners[0], segment.corners[1]);
  }
  std::ranges::sort(segments, {}, [&](const Facet& segment) { return x[segment.corners[0]]; });
  Series curve;
  const auto add = [&](double across, double upward) {
    if (!curve.x.empty() && curve.x.back() == across && curve.y.back() == upward) return;
    curve.x.push_back(across);
    curve.y.push_back(upward);
  };
  for (const auto& [corners, size, cell] : segments) {
    if (!curve.x.empty() && curve.x.back() != x[corners[0]]) add(NAN, NAN);
    for (int n = 0; n < size; ++n) add(x[corners[n]], field.at(corners[n], cell));
  }
  return curve;
}

Canvas draw_marks(const std::vector<double>& x, Range extent) {
  Canvas canvas(250);
  const Axis axis{{75, 165}, {925, 165}, extent, downward};
  const Point lift{0, -35};
  const Point half_mark{0, 8};
  double last = 0;
  for (std::size_t n = 0; n < x.size(); ++n) {
    const Point at = axis.at(x[n]) + lift;
    if (std::isnan(at.x)) continue;
    const bool joined = n > 0 && !std::isnan(x[n - 1]);
    if (joined && at.x - last < 0.25) continue;
    if (joined) canvas.line({last, at.y}, at, accent, 2);
    canvas.line(at - half_mark, at + half_mark, accent, 1.5);
    last = at.x;
  }
  draw_axis(canvas, axis, "x");
  return canvas;
}

// Faces that look up have the colours of the bar; those that look along y, then x, are darker.
double light_on(const Vector& normal) {
  const Vector squares{normal[0] * normal[0], normal[1] * normal[1], normal[2] * normal[2]};
  const double total = dot(normal, normal);
  return total > 0 ? dot(squares, face_light) / total : 1;
}

Canvas draw_facets(const Mesh& mesh, const MeshField& field, const std::vector<Facet>& facets,
                   const Grid& bounds, const Vector& lengths, const ColourScale& scale) {
  const int dimension = mesh.dimension();
  const std::span<const double> nodes = mesh.nodes.values<double>();
  // `place` turns a position within `lengths` into a corner.
  const auto paint = [&](Canvas& canvas, const Box& box, auto place) {
    Surface surface(box, scale);
    for (const auto& [rows, size, cell] : facets) {
      std::array<Vector, 4> at{};
      std::array<Corner, 4> corners;
      for (int n = 0; n < size; ++n) {
        for (int axis = 0; axis < dimension; ++axis) {
          const double x = nodes[Index{rows[n]} * dimension + axis];
          at[n][axis] = (x - bounds.origin[axis]) / bounds.spacing[axis] * lengths[axis];
        }
        corners[n] = place(at[n]);
        corners[n].value = field.at(rows[n], cell);
      }
      surface.add(std::span(corners).first(size),
                  light_on(cross(difference(at[2], at[0]), difference(at[size - 1], at[1]))));
    }
    surface.paint(canvas);
  };
  if (dimension == 3) {
    return draw_solid(bounds, lengths, [&](Canvas& canvas, const Box& box, const Camera& camera) {
      paint(canvas, box, [&](const Vector& at) {
        return Corner{camera.project(at), dot(at, camera.toward_eye)};
      });
    });
  }
  auto [canvas, frame] = fit({lengths[0], lengths[1]});
  paint(canvas, frame, [&lengths, box = frame](const Vector& at) {
    return Corner{box.at(at[0] / lengths[0], at[1] / lengths[1])};
  });
  draw_outline(canvas, frame, bounds, 0, 1);
  return std::move(canvas);
}

}  // namespace
}  // namespace picture

void draw_mesh(const std::filesystem::path& path, const Mesh& mesh, const NdArray& values,
               const std::string& title, const std::string& label) {
  using namespace picture;
  expect_sound(path, mesh);
  const MeshField field = field_of(path, mesh, values);
  const Grid bounds = bounds_of(path, mesh);
  std::vector<Facet> facets = facets_of(mesh, field);
  const Proportions body = proportions_of(bounds);
  const std::string note = counted(mesh.cell_count(), "element") + note_gap + body.note;
  if (mesh.dimension() == 1) {
    const Series curve = curve_of(mesh, field, std::move(facets));
    if (!field.values.empty()) return draw_curve(path, curve.x, curve.y, title, "x", label);
    Canvas canvas = draw_marks(curve.x, extent_along(bounds, 0));
    draw_heading(canvas, title, note);
    return canvas.write_png(path);
  }
  const ColourScale scale = ColourScale::without_outliers(field.values);
  Canvas canvas = draw_facets(mesh, field, facets, bounds, body.lengths, scale);
  scale.draw_bar(canvas, label);
  draw_heading(canvas, title, field.values.empty() ? note : scale.summary() + note_gap + note);
  canvas.write_png(path);
}

}  // namespace fieldgrad
