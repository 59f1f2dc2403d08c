#include "io/table/head.hpp"

#include <span>

#include "io/table/cells.hpp"
#include "io/table/lines.hpp"
#include "io/words.hpp"
#include "kernels/text.hpp"

namespace fieldgrad::table {
namespace {

constexpr Index most_lines = 1000;

struct Line {
  Index number = 0;
  bool comment = false;
  std::string text;  // Without the mark of a comment.

  Cells cells(char separator) const {
    Cells result;
    split(text, separator, result);
    return result;
  }
};

// Without the empty ones.
std::vector<Line> first_lines(const std::filesystem::path& path) {
  std::vector<Line> result;
  Lines lines(path);
  for (auto text = lines.next(); text && lines.number() <= most_lines; text = lines.next()) {
    const std::optional<std::string_view> comment = comment_in(*text);
    if (trimmed(comment.value_or(*text), ",;\t\r \"").empty()) continue;
    result.push_back({lines.number(), comment.has_value(), std::string(comment.value_or(*text))});
  }
  return result;
}

// Zero unless the line can be a row: it has all the numbers needed, or several and little else.
std::size_t numbers_in_row(const Line& line, char separator, std::size_t needed) {
  if (line.comment) return 0;
  std::size_t numbers = 0;
  std::size_t texts = 0;
  for (const std::string_view cell : line.cells(separator)) {
    if (!cell.empty() && cell != "-") ++(number_in(cell) ? numbers : texts);
  }
  return numbers >= needed || numbers > std::max<std::size_t>(texts, 1) ? numbers : 0;
}

// The one that finds the most numbers. Empty if the line is no row.
std::optional<char> row_separator(const Line& line, std::size_t needed) {
  const auto numbers = [&](char separator) { return numbers_in_row(line, separator, needed); };
  const char best = std::ranges::max(separators, {}, numbers);
  return numbers(best) > 0 ? std::optional(best) : std::nullopt;
}

std::vector<Name> names_in(const Line& line, char separator) {
  std::vector<Name> names;
  for (const std::string_view cell : line.cells(separator)) {
    // Blanks also split "x [mm]".
    if (separator == ' ' && !names.empty() && cell.find_first_of("[(") == 0) {
      names.back() = Name(fmt::format("{} {}", names.back().text, cell));
    } else {
      names.emplace_back(cell);
    }
  }
  return names;
}

// Takes the units if `line` is a row of them.
bool take_units(Head& head, const Line& line, std::size_t needed) {
  Cells cells = line.cells(head.separator);
  const bool dashes =
      std::ranges::count(cells, "-") + std::ranges::count(cells, "") == std::ssize(cells);
  if ((!dashes && std::ranges::none_of(cells, is_unit)) ||
      numbers_in_row(line, head.separator, needed) > 0) {
    return false;
  }
  // Blanks cannot show which column has no unit.
  if (head.separator == ' ' && cells.size() != head.names.size()) return false;
  cells.resize(head.names.size());
  for (std::size_t n = 0; n < cells.size(); ++n) {
    if (head.names[n].unit.empty()) head.names[n].unit = unit_in(cells[n]);
  }
  head.first_row = line.number + 1;
  return true;
}

Head head_at(const std::filesystem::path& path, const Line& header, char separator) {
  return {path, names_in(header, separator), header.number, header.number + 1, separator};
}

// The last sufficient line above the rows, but a comment only if there is no other.
std::optional<Head> by_names(const std::filesystem::path& path, std::span<const Line> lines,
                             std::size_t needed, const auto& sufficient) {
  std::optional<Head> head;
  const Line* header = nullptr;
  for (const Line& line : lines) {
    if (head && header + 1 == &line && take_units(*head, line, needed)) continue;
    if (const std::optional<char> separator = row_separator(line, needed)) {
      if (!head) continue;
      // A header that was typed by hand may be separated unlike its rows.
      if (numbers_in_row(line, head->separator, needed) == 0) head->separator = *separator;
      break;
    }
    if (head && line.comment && !header->comment) continue;
    for (const char separator : separators) {
      if (!sufficient(names_in(line, separator))) continue;
      head = head_at(path, line, separator);
      header = &line;
      break;
    }
  }
  return head;
}

std::optional<Head> by_numbers(const std::filesystem::path& path, std::span<const Line> lines,
                               std::size_t needed) {
  for (std::size_t row = 0; row < lines.size(); ++row) {
    const std::optional<char> separator = row_separator(lines[row], needed);
    if (!separator) continue;
    const Cells cells = lines[row].cells(*separator);
    for (const std::size_t above : {2, 1}) {
      if (above > row) continue;
      Head head = head_at(path, lines[row - above], *separator);
      if (head.names.size() < filled(cells)) continue;
      if (lines[row - above].comment && head.names.size() > cells.size()) continue;
      if (above == 1 || take_units(head, lines[row - 1], needed)) return head;
    }
    const Index number = lines[row].number;
    return Head{path, std::vector<Name>(cells.size()), number, number, *separator};
  }
  return std::nullopt;
}

}  // namespace

Head find_head(const std::filesystem::path& path, std::size_t needed,
               const std::function<bool(const std::vector<Name>&)>& sufficient) {
  const std::vector<Line> lines = first_lines(path);
  std::optional<Head> head = by_names(path, lines, needed, sufficient);
  if (!head) head = by_numbers(path, lines, needed);
  if (head) return *head;
  if (lines.empty()) refuse_file(path, "is empty; export the points again");
  refuse_file(path,
              "has no table in its first {}: it begins with {:?}; save one point in each line, "
              "with commas, semicolons, tabs or spaces between its numbers",
              counted(most_lines, "line"), lines.front().text.substr(0, 60));
}

}  // namespace fieldgrad::table
