// A grid's box, and its place on the canvas.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <utility>

#include "fieldgrad/model/grid.hpp"
#include "io/picture/camera.hpp"
#include "io/picture/canvas.hpp"
#include "io/picture/ticks.hpp"

namespace fieldgrad::picture {

/// In pixels.
inline constexpr Point largest_body{690, 570};

/// Refuses to draw the picture at `path` unless the grid has two or three positive lengths.
void expect_body(const std::filesystem::path& path, const Grid& grid);

Range extent_along(const Grid& grid, int axis);

/// The body as it is drawn: its longest side is 1, and a side too short to see is stretched.
struct Proportions {
  Vector lengths{};
  std::string note;
};

Proportions proportions_of(const Grid& grid);

/// A canvas no taller than a body of this outline needs, and the pixels that the body then takes.
std::pair<Canvas, Box> fit(Point outline);

/// The frame of a flat view, with the grid's axis `across` below it and `upward` to its left.
void draw_outline(Canvas& canvas, const Box& box, const Grid& grid, int across, int upward);

/// Fills the pixels of a box with what a camera sees.
using Painter = std::function<void(Canvas&, const Box&, const Camera&)>;

/// The body from (0, 0, 0) to `lengths` in its frame, seen from the front, right and above: x runs
/// to the right, y away and z up.
Canvas draw_solid(const Grid& grid, const Vector& lengths, const Painter& paint);

}  // namespace fieldgrad::picture
