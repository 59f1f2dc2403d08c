#include <fmt/ranges.h>

#include <cmath>
#include <span>

#include "fieldgrad/io/points.hpp"
#include "io/file.hpp"
#include "io/table/rows.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace table {
namespace {

void expect_usable(const std::filesystem::path& path, int dimension, const PointLayout& layout) {
  if (dimension < 1 || dimension > 3) {
    refuse_file(path, "cannot be read in {} dimensions; points have 1 to 3", dimension);
  }
  if (!std::isnormal(layout.scale) || layout.scale < 0) {
    refuse_file(path, "cannot be read with scale = {}; give the positive length of its unit",
                layout.scale);
  }
  if ((!layout.origin.empty() && std::ssize(layout.origin) != dimension) ||
      !std::ranges::all_of(layout.origin, [](double at) { return std::isfinite(at); })) {
    refuse_file(path, "cannot be read with origin = {}; give {} finite numbers", layout.origin,
                dimension);
  }
}

// `count` columns of the rows from `first` on, in the problem's units and axes.
NdArray converted(const Rows& rows, const Columns& columns, int first, int count,
                  const PointLayout& layout) {
  NdArray array = allocate_for(columns.head.path, {std::ssize(rows.lines), count}, Type::float64);
  const std::span<double> out = array.values<double>();
  for (int axis = 0; axis < count; ++axis) {
    const Column& column = columns.data[first + axis];
    const double origin = first == 0 && !layout.origin.empty() ? layout.origin[axis] : 0;
    const double sign = layout.y_down && axis == 1 ? -1 : 1;
    const double scale = column.role == "temperature" ? 1 : sign * layout.scale;
    for (std::size_t row = 0; row < rows.lines.size(); ++row) {
      const double number = rows.numbers[row * columns.data.size() + first + axis];
      out[row * count + axis] = scale * (column.factor * number - origin);
    }
  }
  return array;
}

}  // namespace
}  // namespace table

Points read_points(const std::filesystem::path& path, int dimension, Quantity quantity,
                   const PointLayout& layout) {
  using namespace table;
  expect_usable(path, dimension, layout);
  Columns columns = find_columns(path, dimension, quantity, layout.columns);
  Rows rows = read_rows(columns);
  if (rows.lines.empty())
    refuse_file(path, "has no usable point: each of its {} failed or lacks a number. {}",
                counted(rows.dropped, "row"), fmt::join(columns.notes, " "));
  if (rows.decimal_mark.is_comma(columns.head)) {
    columns.notes.emplace_back("Read commas as decimal marks.");
  }
  const int components = static_cast<int>(columns.data.size()) - dimension;
  return {.positions = converted(rows, columns, 0, dimension, layout),
          .values = converted(rows, columns, dimension, components, layout),
          .file = path,
          .lines = std::move(rows.lines),
          .dropped = rows.dropped,
          .notes = std::move(columns.notes)};
}

}  // namespace fieldgrad
