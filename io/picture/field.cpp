#include "fieldgrad/io/picture.hpp"
#include "io/file.hpp"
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
  const VoxelField field(grid, values);
  const auto paint = [&](Canvas& canvas, const Box& box, const Camera& camera) {
    cast_rays(canvas, box, camera, field, body.lengths, scale);
  };
  Canvas canvas = grid.dimension() == 2 ? draw_map(grid, field, body.lengths, scale)
                                        : draw_solid(grid, body.lengths, paint);
  scale.draw_bar(canvas, label);
  draw_heading(canvas, title, scale.summary() + note_gap + body.note);
  canvas.write_png(path);
}

}  // namespace fieldgrad
