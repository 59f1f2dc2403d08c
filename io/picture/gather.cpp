#include "fieldgrad/io/wave_pictures.hpp"
#include "io/file.hpp"
#include "io/picture/axis.hpp"
#include "io/picture/lettering.hpp"
#include "io/picture/raster.hpp"

namespace fieldgrad {
namespace picture {
namespace {

constexpr Index most_wiggles = 24;
constexpr Box image_frame{.left = 105, .top = 85, .width = 675, .height = 580};
constexpr Box wiggle_frame{.left = 105, .top = 85, .width = 845, .height = 580};

// The samples that a line must pass through: all, or the extremes of each half row of pixels.
std::vector<Index> corners_of(std::span<const double> trace, Index rows) {
  const Index stretch = std::max<Index>(std::ssize(trace) / (2 * rows), 1);
  std::vector<Index> corners;
  for (Index first = 0; first < std::ssize(trace); first += stretch) {
    const auto part = trace.subspan(first, std::min(stretch, std::ssize(trace) - first));
    const Range range = finite_range(part);
    const auto place = [&](double value) {
      const auto found = std::ranges::find(part, value);
      return found == part.end() ? first : first + (found - part.begin());
    };
    const auto [earlier, later] = std::minmax({place(range.low), place(range.high)});
    corners.push_back(earlier);
    if (later != earlier) corners.push_back(later);
  }
  return corners;
}

// Positive lobes lie to the right and are filled. A value of `peak` swings by `swing` pixels.
void draw_wiggle(Canvas& canvas, std::span<const double> trace, double centre, double peak,
                 double swing) {
  const Box& box = wiggle_frame;
  const auto x_of = [&](double value) { return centre + (peak > 0 ? swing * (value / peak) : 0); };
  std::vector<double> rows(box.height);
  resample(trace.data(), 1, {.count = std::ssize(trace), .peaks = true}, rows);
  for (int row = 0; row < box.height; ++row) {
    const bool known = std::isfinite(rows[row]);
    const double left = known ? centre : centre - 4;
    const double right = known ? x_of(rows[row]) : centre + 4;
    for (auto x = static_cast<int>(left); x < right; ++x) {
      canvas.blend(x, box.top + row, known ? accent : missing_ink,
                   std::min(right, x + 1.0) - std::max<double>(left, x));
    }
  }

  const Range samples{0, static_cast<double>(trace.size() - 1)};
  const auto point = [&](Index n) {
    return Point{x_of(trace[n]), box.top + box.height * samples.fraction(static_cast<double>(n))};
  };
  Index last = 0;
  for (const Index n : corners_of(trace, box.height)) {
    if (std::isfinite(trace[n])) {
      canvas.line(point(std::isfinite(trace[last]) ? last : n), point(n), ink, 1);
    }
    last = n;
  }
}

// Returns the heading's note.
std::string draw_wiggles(Canvas& canvas, std::span<const double> values, Index count,
                         const Axis& across) {
  const Index samples = std::ssize(values) / count;
  const double swing = std::min(0.62 * length(across.at(1) - across.at(0)), 200.0);
  const double largest = finite_range(values).magnitude();
  std::vector<double> peaks;
  for (Index n = 0; n < count; ++n) {
    const auto trace = values.subspan(n * samples, samples);
    const double peak = finite_range(trace).magnitude();
    peaks.push_back(peak);
    // A trace that no wave has reached holds only rounding, and stays flat.
    draw_wiggle(canvas, trace, std::floor(across.at(static_cast<double>(n)).x) + 0.5,
                std::max(peak, 1e-6 * largest), swing);
  }
  const Range range = finite_range(peaks);
  if (range.is_constant()) return "peak " + number_text(range.high);
  return fmt::format("each trace is scaled to its own peak, from {} to {}",
                     number_text(range.low, range), number_text(range.high, range));
}

}  // namespace
}  // namespace picture

void draw_gather(const std::filesystem::path& path, const NdArray& traces, double step,
                 const std::string& title) {
  using namespace picture;
  if (traces.shape().size() != 2 || traces.size() == 0) {
    refuse_file(path, "cannot show traces of shape {}; it needs (receiver, sample)",
                describe_shape(traces.shape()));
  }
  const Index count = traces.shape()[0];
  const Index samples = traces.shape()[1];
  const Range time{0, step * static_cast<double>(std::max<Index>(samples - 1, 1))};
  if (!std::isnormal(time.high) || step < 0) {
    refuse_file(path, "cannot show traces with a step of {}; it must be positive", step);
  }
  const std::vector<double> values = as_doubles(traces);
  const bool wiggles = count <= most_wiggles;
  const Box& box = wiggles ? wiggle_frame : image_frame;
  const double margin = wiggles ? 0.8 : 0.5;
  const Axis across{.from = box.at(0, 0),
                    .to = box.at(1, 0),
                    .range = {-margin, static_cast<double>(count - 1) + margin},
                    .outward = downward,
                    .counting = true};
  const Axis down{box.at(0, 1), box.at(0, 0), time, leftward};

  Canvas canvas;
  std::string summary;
  if (wiggles) {
    draw_grid_lines(canvas, down, across);
    summary = draw_wiggles(canvas, values, count, across);
  } else {
    const ColourScale scale = ColourScale::centred(values);
    paint(canvas, box,
          {.values = values,
           .across = {.count = count, .smooth = false, .peaks = true},
           .down = {.count = samples, .peaks = true},
           .by_columns = true},
          scale);
    scale.draw_bar(canvas, "amplitude");
    summary = scale.summary();
  }
  canvas.outline(box, ink);
  draw_axis(canvas, across, "receiver");
  draw_axis(canvas, down, "time");
  draw_heading(canvas, title, with_gaps(summary, values));
  canvas.write_png(path);
}

}  // namespace fieldgrad
