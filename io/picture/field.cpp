#include "fieldgrad/io/picture.hpp"
#include "io/file.hpp"
#include "io/picture/axis.hpp"
#include "io/picture/body.hpp"
#include "io/picture/lettering.hpp"
#include "io/picture/ray_cast.hpp"

namespace fieldgrad {
namespace picture {
namespace {

Canvas draw_map(const Grid& grid, const VoxelField& field, const Vector& lengths,
                const ColourScale& scale) {
  auto [canvas, box] = fit({lengths[0], lengths[1]});
  const Point cells_per_pixel{static_cast<double>(grid.cells[0]) / box.width,
                              static_cast<double>(grid.cells[1]) / box.height};
  for (int y = box.top; y < box.bottom(); ++y) {
    for (int x = box.left; x < box.right(); ++x) {
      const Vector position{(x + 0.5 - box.left) * cells_per_pixel.x,
                            (box.bottom() - y - 0.5) * cells_per_pixel.y, 0};
      const double value = field.value(field.cell_at(position), position);
      if (std::isfinite(value)) canvas.pixel(x, y) = scale(value);
    }
  }
  draw_outline(canvas, box, grid, 0, 1);
  return std::move(canvas);
}

// Seen from the front, right and above: x runs to the right, y away and z up.
Canvas draw_solid(const Grid& grid, const VoxelField& field, const Vector& lengths,
                  const ColourScale& scale) {
  Camera camera(-60 * degree, 24 * degree);
  // Bits 0, 1 and 2 of a corner's number say whether it is at the high end of x, y and z.
  const auto corner = [&](int n) {
    return camera.project({(n & 1) * lengths[0], (n >> 1 & 1) * lengths[1], (n >> 2) * lengths[2]});
  };
  const Point outline{corner(3).x - corner(0).x, corner(1).y - corner(6).y};
  // The labels of y need room at the right.
  auto [canvas, box] = fit({outline.x * 1.06, outline.y});
  box.width = static_cast<int>(box.width / 1.06);
  camera.zoom = box.width / outline.x;
  camera.origin = box.at(0, 1) - Point{0, corner(6).y};

  const auto draw_edges = [&](Canvas& sheet, bool hidden, Colour colour) {
    constexpr int far_corner = 2;
    for (int from = 0; from < 8; ++from) {
      for (const int to : {from | 1, from | 2, from | 4}) {
        if (to == from || hidden != (from == far_corner || to == far_corner)) continue;
        sheet.hairline(corner(from), corner(to), colour);
      }
    }
  };
  draw_edges(canvas, true, grid_ink);
  cast_rays(canvas, box, camera, field, lengths, scale);
  draw_edges(canvas, false, soft_ink);
  draw_axis(canvas, {corner(0), corner(1), extent_along(grid, 0), {-0.28, 0.96}}, "x");
  draw_axis(canvas, {corner(1), corner(3), extent_along(grid, 1), {0.96, 0.28}}, "y");
  draw_axis(canvas, {corner(0), corner(4), extent_along(grid, 2), leftward}, "z");
  return std::move(canvas);
}

void expect_drawable(const std::filesystem::path& path, const Grid& grid, const NdArray& values) {
  expect_body(path, grid);
  if (values.shape() != grid.cell_shape() && values.shape() != grid.node_shape()) {
    refuse_file(path, "cannot show values of shape {}; it needs {} on cells or {} on nodes",
                describe_shape(values.shape()), describe_shape(grid.cell_shape()),
                describe_shape(grid.node_shape()));
  }
}

}  // namespace
}  // namespace picture

void draw_field(const std::filesystem::path& path, const Grid& grid, const NdArray& values,
                const std::string& title, const std::string& label) {
  using namespace picture;
  expect_drawable(path, grid, values);
  const ColourScale scale = ColourScale::without_outliers(values.values<double>());
  const Proportions body = proportions_of(grid);
  const auto draw = grid.dimension() == 2 ? draw_map : draw_solid;
  Canvas canvas = draw(grid, VoxelField(grid, values), body.lengths, scale);
  scale.draw_bar(canvas, label);
  draw_heading(canvas, title, fmt::format("{}     ·     {}", scale.summary(), body.note));
  canvas.write_png(path);
}

}  // namespace fieldgrad
