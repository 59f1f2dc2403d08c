// Values on a grid as vertical traces.
#include <numeric>

#include "fieldgrad/io/segy.hpp"
#include "io/file.hpp"
#include "io/point_grid.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

// Column n of `out` becomes row `rows[n]` of `in`. Tiles let both sides use whole cache lines.
template <class T>
void transpose(std::span<T> in, std::span<const Index> rows, std::span<float> out) {
  constexpr Index tile = 32;
  const Index height = std::ssize(rows);
  const Index width = std::ssize(in) / height;
#pragma omp parallel for collapse(2) if (in.size() > 1 << 18)
  for (Index top = 0; top < height; top += tile) {
    for (Index left = 0; left < width; left += tile) {
      for (Index column = left; column < std::min(left + tile, width); ++column) {
        for (Index row = top; row < std::min(top + tile, height); ++row) {
          out[column * height + row] = static_cast<float>(in[rows[row] * width + column]);
        }
      }
    }
  }
}

std::vector<Index> in_order(Index count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

// The numbers that occur, rising.
std::vector<Index> line_numbers(std::span<const SegyTrace> traces, int SegyTrace::* line) {
  std::vector<Index> numbers;
  for (const SegyTrace& trace : traces) numbers.push_back(trace.*line);
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  return numbers;
}

void expect_even(const std::filesystem::path& path, std::span<const Index> numbers,
                 std::string_view name) {
  for (std::size_t n = 2; n < numbers.size(); ++n) {
    if (numbers[n] - numbers[n - 1] == numbers[1] - numbers[0]) continue;
    refuse_file(path, "has holes: its {} numbers go {}, {}, {}; a model needs even steps", name,
                numbers[n - 2], numbers[n - 1], numbers[n]);
  }
}

// The trace at each point of the plane, with the crossline changing fastest.
std::vector<Index> traces_by_position(const std::filesystem::path& path,
                                      std::span<const SegyTrace> traces,
                                      std::span<const Index> in_lines,
                                      std::span<const Index> cross_lines) {
  expect_even(path, in_lines, "inline");
  expect_even(path, cross_lines, "crossline");
  const auto position = [&](Index n) {
    return std::pair<Index, Index>(traces[n].in_line, traces[n].cross_line);
  };
  std::vector<Index> order = in_order(std::ssize(traces));
  std::ranges::sort(order, {}, position);
  if (const auto twin = std::ranges::adjacent_find(order, {}, position); twin != order.end()) {
    refuse_file(path, "has several traces at inline {}, crossline {}; a model needs one at each",
                position(*twin).first, position(*twin).second);
  }
  std::size_t n = 0;
  for (const Index in_line : in_lines) {
    for (const Index cross_line : cross_lines) {
      const bool found = n < order.size() && position(order[n]) == std::pair(in_line, cross_line);
      ++n;
      if (found) continue;
      refuse_file(path,
                  "has holes: {} for {} and {}, with none at inline {}, crossline {}; crop or fill "
                  "it to a rectangle",
                  counted(traces.size(), "trace"), counted(in_lines.size(), "inline"),
                  counted(cross_lines.size(), "crossline"), in_line, cross_line);
    }
  }
  return order;
}

}  // namespace

NdArray read_segy_model(const std::filesystem::path& path) {
  const Segy segy = read_segy(path);
  const std::span<const SegyTrace> traces = segy.traces;
  if (const auto dead = std::ranges::find_if(traces, &SegyTrace::dead); dead != traces.end()) {
    refuse_file(path, "has holes: trace {} is marked dead; a model needs values everywhere",
                with_commas(dead - traces.begin() + 1));
  }
  const std::vector<Index> in_lines = line_numbers(traces, &SegyTrace::in_line);
  const std::vector<Index> cross_lines = line_numbers(traces, &SegyTrace::cross_line);
  // A line that runs obliquely through a survey has a new inline or crossline at every trace.
  const auto [fewer, more] = std::minmax({in_lines.size(), cross_lines.size()});
  const bool is_line = fewer == 1 || more == traces.size();

  const Index depths = segy.samples.shape()[1];
  const std::vector<Index> order = is_line
                                       ? in_order(std::ssize(traces))
                                       : traces_by_position(path, traces, in_lines, cross_lines);
  const Shape shape = is_line ? Shape{depths, std::ssize(traces)}
                              : Shape{depths, std::ssize(in_lines), std::ssize(cross_lines)};
  NdArray values = allocate_for(path, shape, Type::float32);
  transpose(segy.samples.values<float>(), order, values.values<float>());
  return values;
}

void write_segy_model(const std::filesystem::path& path, const NdArray& values,
                      const std::vector<double>& spacing, const std::vector<double>& origin) {
  const Grid grid = grid_of_points(path, values, spacing, origin);
  const int vertical = grid.dimension() - 1;
  const Index depths = values.shape().front();
  const Index columns = values.size() / depths;
  const Index row_length = vertical > 0 ? values.shape().back() : 1;
  // By custom a unit of depth takes the place of a millisecond.
  Segy segy{.samples = allocate_for(path, {columns, depths}, Type::float32),
            .interval = grid.spacing_along(vertical) / 1000};
  values.visit(
      [&](auto entries) { transpose(entries, in_order(depths), segy.samples.values<float>()); });
  for (Index column = 0; column < columns; ++column) {
    const std::array<Index, 2> point{column % row_length, column / row_length};
    SegyTrace trace{.delay = grid.origin_along(vertical) / 1000,
                    .in_line = static_cast<int>(point[1] + 1),
                    .cross_line = static_cast<int>(point[0] + 1)};
    for (int axis = 0; axis < vertical; ++axis) {
      trace.midpoint[axis] = trace.source[axis] = trace.receiver[axis] =
          grid.origin_along(axis) + static_cast<double>(point[axis]) * grid.spacing_along(axis);
    }
    segy.traces.push_back(trace);
  }
  write_segy(path, segy);
}

}  // namespace fieldgrad
