#include "io/table/rows.hpp"

#include <cmath>

#include "io/table/cells.hpp"
#include "io/table/lines.hpp"
#include "io/words.hpp"
#include "kernels/text.hpp"

namespace fieldgrad::table {
namespace {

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
                  "{} has {:?}, which is not a number such as -1.5e-3; correct it{}",
                  describe_column(head, *column.index), cell.substr(0, 60),
                  column.role.empty() ? "" : ", or leave it empty if the point failed");
    }
    if (std::isfinite(*number)) {
      rows.decimal_mark.see(cell, line);
    } else {
      failed = true;
    }
    rows.numbers.push_back(*number);
  }
  if (failed) {
    if (rows.dropped++ == 0) rows.first_dropped = line;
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

}  // namespace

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
  if (rows.lines.empty() && rows.dropped == 0)
    refuse_line(head.path, head.line, "no rows follow the header; export the table again");
  return rows;
}

}  // namespace fieldgrad::table
