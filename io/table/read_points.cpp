#include <fmt/ranges.h>

#include <cmath>
#include <span>

#include "fieldgrad/io/points.hpp"
#include "io/table/cells.hpp"
#include "io/table/columns.hpp"
#include "io/table/decimal_mark.hpp"
#include "io/table/lines.hpp"
#include "io/words.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace table {
namespace {

// The rows that did not fail, as the file has them.
struct Rows {
  std::vector<double> numbers{};  // (rows, Columns::data)
  std::vector<Index> lines{};
  Index dropped = 0;
  DecimalMark decimal_mark{};
};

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

// The cells that every row must have: up to the last that is named or read.
std::size_t least_cells(const Columns& columns) {
  std::size_t count = columns.head.names.size();
  while (count > 0 && columns.head.names[count - 1].text.empty()) --count;
  for (const Column& column : columns.data) count = std::max(count, column.index.value_or(0) + 1);
  for (const Mark& mark : columns.marks) count = std::max(count, mark.index + 1);
  return count;
}

// Separators at the end of the header or of the row do not count.
void expect_width(const Head& head, std::size_t least, const Cells& cells, Index line) {
  if (cells.size() == head.names.size() || (cells.size() >= least && filled(cells) <= least))
    return;
  const bool split_numbers = head.separator == ',' && cells.size() > head.names.size();
  refuse_line(head.path, line, "the row has {}, but line {} has {}; {}",
              counted(cells.size(), "cell"), head.line, head.names.size(),
              split_numbers ? "if it has decimal commas, separate the cells by semicolons"
                            : "correct it, or start it with # to skip it");
}

bool shows_failure(const Head& head, const Mark& mark, std::string_view cell, Index line) {
  if (const std::optional<double> number = number_in(cell)) {
    return !std::isfinite(*number) ||
           (mark.failure == Mark::Failure::minus_one ? *number == -1 : *number <= 0);
  }
  const std::string word = lower_case(cell);
  if (word == "true" || word == "yes") return false;
  if (word == "false" || word == "no") return true;
  refuse_line(head.path, line,
              "{} has {:?}, which does not say whether the point failed; write a number, true or "
              "false, or set valid = \"\" in columns to ignore it",
              describe_column(head, mark.index), cell.substr(0, 60));
}

void add_row(Rows& rows, const Columns& columns, const Cells& cells, Index line) {
  const Head& head = columns.head;
  bool failed = std::ranges::any_of(columns.marks, [&](const Mark& mark) {
    return shows_failure(head, mark, cells[mark.index], line);
  });
  for (const Column& column : columns.data) {
    if (!column.index) {
      rows.numbers.push_back(NAN);
      continue;
    }
    const std::string_view cell = cells[*column.index];
    const std::optional<double> number = number_in(cell);
    if (!number) {
      refuse_line(head.path, line,
                  "{} has {:?}, which is not a number such as -1.5e-3; correct it, or leave it "
                  "empty if the point failed",
                  describe_column(head, *column.index), cell.substr(0, 60));
    }
    if (std::isfinite(*number)) {
      rows.decimal_mark.see(cell, line);
    } else {
      failed = true;
    }
    rows.numbers.push_back(*number);
  }
  if (failed) {
    ++rows.dropped;
    rows.numbers.resize(rows.numbers.size() - columns.data.size());
  } else {
    rows.lines.push_back(line);
  }
}

// A quoted cell may hold line ends. `row` gets the following lines until it is closed.
void finish_row(const Head& head, Lines& lines, std::string& row, Cells& cells) {
  const Index first = lines.number();
  while (is_unfinished(cells)) {
    const std::optional<std::string_view> line = lines.next();
    if (!line || row.size() > Lines::longest) {
      refuse_line(head.path, first, "a cell opens a quote that is not closed; close or remove it");
    }
    split(row.append("\n").append(*line), head.separator, cells);
  }
}

Rows read_rows(const Columns& columns) {
  const Head& head = columns.head;
  const std::size_t least = least_cells(columns);
  Rows rows;
  Cells cells;
  std::string long_row;
  Lines lines(head.path);
  while (const std::optional<std::string_view> line = lines.next()) {
    const Index number = lines.number();
    if (number < head.first_row || comment_in(*line)) continue;
    split(*line, head.separator, cells);
    if (filled(cells) == 0) continue;
    if (is_unfinished(cells)) finish_row(head, lines, long_row.assign(*line), cells);
    expect_width(head, least, cells, number);
    add_row(rows, columns, cells, number);
  }
  if (!rows.lines.empty()) return rows;
  if (rows.dropped == 0)
    refuse_line(head.path, head.line, "no rows follow the header; export the points again");
  refuse_file(head.path, "has no usable point: each of its {} failed or lacks a number. {}",
              counted(rows.dropped, "row"), fmt::join(columns.notes, " "));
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
