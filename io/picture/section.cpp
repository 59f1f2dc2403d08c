#include "fieldgrad/io/wave_pictures.hpp"
#include "io/picture/body.hpp"
#include "io/picture/curve.hpp"
#include "io/picture/lettering.hpp"
#include "io/picture/marks.hpp"
#include "io/picture/raster.hpp"
#include "io/point_grid.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace picture {
namespace {

// The sources and receivers that lie in the grid.
struct Survey {
  std::vector<Vector> sources;
  std::vector<Vector> receivers;
  std::string note;
};

Survey survey_in(const Grid& grid, std::vector<Vector> sources, std::vector<Vector> receivers) {
  const auto is_outside = [&](const Vector& position) {
    for (int axis = 0; axis < grid.dimension(); ++axis) {
      const double fraction = extent_along(grid, axis).fraction(position[axis]);
      if (!(std::abs(fraction - 0.5) <= 0.501)) return true;
    }
    return false;
  };
  std::string note;
  if (!sources.empty()) note += "   ★ " + counted(sources.size(), "source");
  if (!receivers.empty()) note += "   ▽ " + counted(receivers.size(), "receiver");
  if (!note.empty()) note = note_gap + note.substr(3);
  const auto outside = std::erase_if(sources, is_outside) + std::erase_if(receivers, is_outside);
  if (outside > 0) note += fmt::format(", {} outside", with_commas(outside));
  return {std::move(sources), std::move(receivers), note};
}

void mark(Canvas& canvas, const Survey& survey, const std::function<Point(const Vector&)>& place) {
  const auto placed = [&](const std::vector<Vector>& positions) {
    std::vector<Point> points(positions.size());
    std::ranges::transform(positions, points.begin(), place);
    return points;
  };
  draw_marks(canvas, placed(survey.sources), placed(survey.receivers));
}

double coordinate_of(const Grid& grid, int axis, Index point) {
  return grid.origin_along(axis) + static_cast<double>(point) * grid.spacing_along(axis);
}

Canvas draw_profile(const Grid& grid, const NdArray& values, const Survey& survey,
                    const std::string& title, const std::string& label) {
  std::vector<double> x(values.size());
  for (Index n = 0; n < values.size(); ++n) x[n] = coordinate_of(grid, 0, n);
  const std::vector<double> y = as_doubles(values);
  Chart chart = curve_chart(std::move(x), y, "x", label);
  // On the axis, where they hide none of the curve.
  mark(chart.canvas, survey, [&](const Vector& position) {
    return chart.across.at(
        std::clamp(position[0], chart.across.range.low, chart.across.range.high));
  });
  draw_heading(chart.canvas, title, with_gaps(extremes_text(finite_range(y)), y) + survey.note);
  return std::move(chart.canvas);
}

// A flat view through the middle of the grid. Only the last axis points down.
struct Panel {
  int across = 0;
  int upright = 1;
  Box box{};
};

Index points_along(const NdArray& values, int axis) {
  return axis < std::ssize(values.shape()) ? values.shape().rbegin()[axis] : 1;
}

// Appends the panel's values, row by row from its top.
void add_slice(std::vector<double>& slices, const NdArray& values, const Panel& panel) {
  const std::array<Index, 3> counts{points_along(values, 0), points_along(values, 1),
                                    points_along(values, 2)};
  const bool points_down = panel.upright + 1 == std::ssize(values.shape());
  std::array<Index, 3> point{counts[0] / 2, counts[1] / 2, counts[2] / 2};
  values.visit([&](auto entries) {
    for (Index row = 0; row < counts[panel.upright]; ++row) {
      point[panel.upright] = points_down ? row : counts[panel.upright] - 1 - row;
      for (point[panel.across] = 0; point[panel.across] < counts[panel.across];
           ++point[panel.across]) {
        slices.push_back(
            static_cast<double>(entries[(point[2] * counts[1] + point[1]) * counts[0] + point[0]]));
      }
    }
  });
}

// In 3D the box is unfolded: the plan lies above the section along x, and the one along y beside
// it.
std::pair<Canvas, std::vector<Panel>> lay_out(int dimension, const Vector& lengths) {
  if (dimension == 2) {
    auto [canvas, box] = fit({lengths[0], lengths[1]});
    return {std::move(canvas), std::vector<Panel>{{0, 1, box}}};
  }
  constexpr int gap = 40;
  const double zoom = std::min((largest_body.x - gap) / (lengths[0] + lengths[1]),
                               (largest_body.y - gap) / (lengths[1] + lengths[2]));
  const auto pixels = [&](int axis) { return static_cast<int>(zoom * lengths[axis]); };
  const Point outline{zoom * (lengths[0] + lengths[1]) + gap,
                      zoom * (lengths[1] + lengths[2]) + gap};
  auto [canvas, box] = fit(outline);
  const Box plan{box.left, box.top, pixels(0), pixels(1)};
  const Box front{box.left, plan.bottom() + gap, pixels(0), pixels(2)};
  const Box side{front.right() + gap, front.top, pixels(1), pixels(2)};
  return {std::move(canvas), std::vector<Panel>{{0, 1, plan}, {0, 2, front}, {1, 2, side}}};
}

// The frame, the axes that no neighbour shares, and the marks.
void annotate(Canvas& canvas, const Panel& panel, const Grid& grid, const Survey& survey) {
  const Box& box = panel.box;
  const bool points_down = panel.upright + 1 == grid.dimension();
  const Axis across{box.at(0, 0), box.at(1, 0), extent_along(grid, panel.across), downward};
  const Axis upright{box.at(0, points_down ? 1 : 0), box.at(0, points_down ? 0 : 1),
                     extent_along(grid, panel.upright), leftward};
  canvas.outline(box, ink);
  if (points_down) draw_axis(canvas, across, {"xyz"[panel.across]});
  if (panel.across == 0) draw_axis(canvas, upright, {"xyz"[panel.upright]});
  mark(canvas, survey, [&](const Vector& position) {
    return Point{across.at(position[panel.across]).x, upright.at(position[panel.upright]).y};
  });
}

void draw_caption(Canvas& canvas, const Panel& panel, const Grid& grid, const NdArray& values) {
  const int normal = 3 - panel.across - panel.upright;
  const double position = coordinate_of(grid, normal, points_along(values, normal) / 2);
  draw_text(
      canvas, panel.box.at(0.5, 1) - Point{0, 14},
      fmt::format("{} = {}", "xyz"[normal], number_text(position, extent_along(grid, normal))));
}

Canvas draw_maps(const Grid& grid, const NdArray& values, bool centred, const Survey& survey,
                 const std::string& title, const std::string& label) {
  const Proportions body = proportions_of(grid);
  auto [canvas, panels] = lay_out(grid.dimension(), body.lengths);
  std::vector<double> slices;
  for (const Panel& panel : panels) add_slice(slices, values, panel);
  const ColourScale scale =
      centred ? ColourScale::centred(slices) : ColourScale::without_outliers(slices);

  std::span<const double> rest = slices;
  for (const Panel& panel : panels) {
    const Sampling across{.count = points_along(values, panel.across), .peaks = centred};
    const Sampling down{.count = points_along(values, panel.upright), .peaks = centred};
    paint(canvas, panel.box, {rest.first(across.count * down.count), across, down}, scale);
    rest = rest.subspan(across.count * down.count);
    annotate(canvas, panel, grid, survey);
    if (grid.dimension() == 3) draw_caption(canvas, panel, grid, values);
  }
  scale.draw_bar(canvas, label);
  draw_heading(canvas, title,
               (grid.dimension() == 3 ? "in these slices: " : "") +
                   with_gaps(scale.summary(), slices) + note_gap + body.note + survey.note);
  return std::move(canvas);
}

}  // namespace
}  // namespace picture

void draw_section(const std::filesystem::path& path, const NdArray& values,
                  const std::vector<double>& spacing, const std::vector<double>& origin,
                  bool centred, const std::vector<std::array<double, 3>>& sources,
                  const std::vector<std::array<double, 3>>& receivers, const std::string& title,
                  const std::string& label) {
  using namespace picture;
  const Grid grid = grid_of_points(path, values, spacing, origin);
  if (grid.dimension() > 1) expect_body(path, grid);
  const Survey survey = survey_in(grid, sources, receivers);
  const Canvas canvas = grid.dimension() == 1
                            ? draw_profile(grid, values, survey, title, label)
                            : draw_maps(grid, values, centred, survey, title, label);
  canvas.write_png(path);
}

}  // namespace fieldgrad
