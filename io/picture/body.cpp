#include "io/picture/body.hpp"

#include <fmt/ranges.h>

#include "io/file.hpp"
#include "io/picture/axis.hpp"

namespace fieldgrad::picture {
namespace {

constexpr int margin_height = Canvas::full_height - static_cast<int>(largest_body.y);

}  // namespace

void expect_body(const std::filesystem::path& path, const Grid& grid) {
  bool valid = grid.dimension() == 2 || grid.dimension() == 3;
  for (int axis = 0; valid && axis < grid.dimension(); ++axis) {
    const double length = extent_along(grid, axis).span();
    valid = std::isnormal(length) && length > 0;
  }
  if (!valid) {
    refuse_file(path, "cannot show cells = {} of spacing {}; it needs 2 or 3 positive lengths",
                grid.cells, grid.spacing);
  }
}

Range extent_along(const Grid& grid, int axis) {
  const double length = static_cast<double>(grid.cells[axis]) * grid.spacing_along(axis);
  return {grid.origin_along(axis), grid.origin_along(axis) + length};
}

Proportions proportions_of(const Grid& grid) {
  constexpr double thinnest = 0.02;
  Proportions body;
  std::vector<std::string> sizes;
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    body.lengths.at(axis) = extent_along(grid, axis).span();
    sizes.push_back(number_text(body.lengths[axis]));
  }
  body.note = fmt::format("size {}", fmt::join(sizes, " × "));
  body.lengths = scaled(1 / std::ranges::max(body.lengths), body.lengths);
  for (int axis = 0; axis < grid.dimension(); ++axis) {
    if (body.lengths[axis] > thinnest / 2) continue;
    body.note +=
        fmt::format(", {} stretched {:.0f} times", "xyz"[axis], thinnest / body.lengths[axis]);
    body.lengths[axis] = thinnest;
  }
  return body;
}

std::pair<Canvas, Box> fit(Point outline) {
  const double zoom = std::min(largest_body.x / outline.x, largest_body.y / outline.y);
  const auto width = static_cast<int>(std::lround(zoom * outline.x));
  const auto height = static_cast<int>(std::lround(zoom * outline.y));
  const int room = std::max(height, 270);
  return {
      Canvas(room + margin_height),
      {.left = 450 - width / 2, .top = 95 + (room - height) / 2, .width = width, .height = height}};
}

void draw_outline(Canvas& canvas, const Box& box, const Grid& grid, int across, int upward) {
  canvas.outline(box, ink);
  draw_axis(canvas, {box.at(0, 0), box.at(1, 0), extent_along(grid, across), downward},
            {"xyz"[across]});
  draw_axis(canvas, {box.at(0, 0), box.at(0, 1), extent_along(grid, upward), leftward},
            {"xyz"[upward]});
}

Canvas draw_solid(const Grid& grid, const Vector& lengths, const Painter& paint) {
  Camera camera(-60 * degree, 24 * degree);
  // Bits 0, 1 and 2 of a corner's number say whether it is at the high end of x, y and z.
  const auto corner = [&](int n) {
    return camera.project({(n & 1) * lengths[0], (n >> 1 & 1) * lengths[1], (n >> 2) * lengths[2]});
  };
  const Point outline{corner(3).x - corner(0).x, corner(1).y - corner(6).y};
  // The labels of y need room at the right.
  auto [canvas, box] = fit({outline.x * 1.06, outline.y});
  box.width = static_cast<int>(box.width / 1.06);
  camera.zoom = std::min(box.width / outline.x, box.height / outline.y);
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
  paint(canvas, box, camera);
  draw_edges(canvas, false, soft_ink);
  draw_axis(canvas, {corner(0), corner(1), extent_along(grid, 0), {-0.28, 0.96}}, "x");
  draw_axis(canvas, {corner(1), corner(3), extent_along(grid, 1), {0.96, 0.28}}, "y");
  draw_axis(canvas, {corner(0), corner(4), extent_along(grid, 2), leftward}, "z");
  return std::move(canvas);
}

}  // namespace fieldgrad::picture
