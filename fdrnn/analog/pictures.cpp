#include <fmt/format.h>

#include <numeric>

#include "fieldgrad/fdrnn/classifier.hpp"
#include "io/picture/axis.hpp"
#include "io/picture/body.hpp"
#include "io/picture/lettering.hpp"
#include "io/picture/marks.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

using namespace picture;

void fill(Canvas& canvas, const Box& box, const std::function<Colour(Index, Index)>& colour) {
  for (int y = 0; y < box.height; ++y) {
    for (int x = 0; x < box.width; ++x) canvas.blend(box.left + x, box.top + y, colour(x, y), 1);
  }
}

void draw_beside(Canvas& canvas, Point anchor, Point side, const std::string& text,
                 const Lettering& style) {
  draw_text(canvas, centre_beside(anchor + 10 * side, side, text, style), text, style);
}

}  // namespace

void draw_design(const std::filesystem::path& path, const Design& design,
                 const std::string& title) {
  const Index height = design.material.shape().at(0), width = design.material.shape().at(1);
  const Point sides{static_cast<double>(width), static_cast<double>(height)};
  auto [canvas, fitted] = fit((1 / std::max(sides.x, sides.y)) * sides);
  const Box box = fitted;
  fill(canvas, box, [&](Index x, Index y) {
    return design.material[y * height / box.height * width + x * width / box.width] != 0 ? accent
                                                                                         : grid_ink;
  });
  canvas.outline(box, ink);
  const auto range = [&](double points) {
    return Range{-design.spacing / 2, (points - 0.5) * design.spacing};
  };
  const Axis across{box.at(0, 0), box.at(1, 0), range(sides.x), downward};
  const Axis down{box.at(0, 1), box.at(0, 0), range(sides.y), leftward};
  draw_axis(canvas, across, "x");
  draw_axis(canvas, down, "y");

  const auto place = [&](const std::array<double, 2>& position) {
    return Point{across.at(position[0]).x, down.at(position[1]).y};
  };
  std::vector<Point> probes(design.probes.size());
  std::ranges::transform(design.probes, probes.begin(), place);
  draw_marks(canvas, std::array{place(design.source)}, probes);
  const Lettering style{.size = std::min(18.0, box.height / static_cast<double>(probes.size())),
                        .room = Canvas::width - box.right() - 20.0};
  for (std::size_t n = 0; n < probes.size(); ++n)
    draw_beside(canvas, {box.at(1, 0).x, probes[n].y}, rightward, design.classes.at(n), style);
  draw_heading(canvas, title,
               fmt::format("velocity {:g} in grey, {:g} in blue{}frequencies up to {:g}{}★ source"
                           "   ▽ probes",
                           design.velocities[0], design.velocities[1], note_gap,
                           design.highest_frequency, note_gap));
  canvas.write_png(path);
}

void draw_confusion(const std::filesystem::path& path, const Score& score,
                    const std::vector<std::string>& classes, const std::string& title) {
  const auto count = static_cast<int>(score.confusion.size());
  const int side = 520 / std::max(count, 1);
  const Box box{260, 90, side * count, side * count};
  const double size = std::min(18.0, 0.8 * side);
  const bool turned = std::ranges::any_of(
      classes, [&](const std::string& name) { return text_extent(name, {size}).x > 0.9 * side; });
  Canvas canvas;
  for (int row = 0; row < count; ++row) {
    const std::vector<Index>& counts = score.confusion[row];
    const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
    for (int column = 0; column < count; ++column) {
      const double share = static_cast<double>(counts[column]) / std::max(total, 1.0);
      const Box cell{box.left + column * side, box.top + row * side, side, side};
      fill(canvas, cell, [&](Index, Index) { return mix(paper, accent, share); });
      canvas.outline(cell, grid_ink);
      draw_text(canvas, cell.at(0.5, 0.5), with_commas(counts[column]),
                {.size = size, .colour = share > 0.6 ? paper : ink, .room = 0.9 * side});
    }
    const double along = (row + 0.5) / count;
    draw_beside(canvas, box.at(0, 1 - along), leftward, classes.at(row),
                {.size = size, .room = 170});
    draw_beside(canvas, box.at(along, 0), downward, classes.at(row),
                {.size = size, .turned = turned, .room = turned ? 95.0 : side});
  }
  canvas.outline(box, ink);
  double widest = 0;
  for (const std::string& name : classes)
    widest = std::max(widest, text_extent(name, {.size = size, .room = 170}).x);
  draw_beside(canvas, box.at(0, 0.5) - Point{widest + 20, 0}, leftward, "true class",
              {.colour = soft_ink, .turned = true});
  draw_beside(canvas, box.at(0.5, 0) + Point{0, 20 + (turned ? std::min(widest, 95.0) : size)},
              downward, "predicted class", {.colour = soft_ink});
  draw_heading(
      canvas, title,
      fmt::format("{:.1f}% right, of {}{}colours are shares of each row", 100 * score.accuracy,
                  counted(score.labels.size(), "recording"), note_gap));
  canvas.write_png(path);
}

}  // namespace fieldgrad
