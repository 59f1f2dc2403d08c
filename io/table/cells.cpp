#include "io/table/cells.hpp"

#include <array>
#include <cmath>

#include "io/words.hpp"

namespace fieldgrad::table {
namespace {

// How spreadsheets, statistics programs and Microsoft's printf say that there is no number.
bool is_missing(std::string_view cell) {
  constexpr std::array words{"",       "-",     "na",      "n/a",     "null",   "none",
                             "#n/a",   "#nv",   "#div/0!", "#value!", "#wert!", "#num!",
                             "#zahl!", "#ref!", "#name?",  "#null!"};
  return std::ranges::count(words, lower_case(cell)) > 0 || trimmed(cell, "-").starts_with("1.#");
}

// Just past the quote that closes the one at `open`. Two quotes in a row stand for one.
std::size_t past_quoted(std::string_view line, std::size_t open) {
  while (open < line.size() && line[open] == '"') {
    open = std::min(line.find('"', open + 1), line.size() - 1) + 1;
  }
  return open;
}

}  // namespace

void split(std::string_view line, char separator, Cells& cells) {
  cells.clear();
  const bool by_blanks = separator == ' ';
  const auto is_padding = [&](char letter) {
    return letter == ' ' || letter == '\r' || (letter == '\t' && separator != '\t');
  };
  for (std::size_t start = 0; start <= line.size();) {
    while (start < line.size() && is_padding(line[start])) ++start;
    if (by_blanks && start == line.size()) return;
    std::size_t end = past_quoted(line, start);
    if (by_blanks) {
      while (end < line.size() && !is_padding(line[end])) ++end;
    } else {
      end = std::min(line.find(separator, end), line.size());
    }
    std::string_view cell = line.substr(start, end - start);
    while (!cell.empty() && is_padding(cell.back())) cell.remove_suffix(1);
    if (cell.size() > 1 && cell.front() == '"' && cell.back() == '"') {
      cell = trimmed(cell.substr(1, cell.size() - 2));
    }
    cells.push_back(cell);
    start = end + 1;
  }
}

bool is_unfinished(const Cells& cells) {
  return cells.back().starts_with('"') && std::ranges::count(cells.back(), '"') % 2 == 1;
}

std::size_t filled(const Cells& cells) {
  std::size_t count = cells.size();
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

std::optional<std::string_view> comment_in(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  const bool marked = line.starts_with('#') || line.starts_with('%') || line.starts_with("//") ||
                      line.starts_with("***");
  if (!marked || is_missing(line.substr(0, line.find_first_of(separators)))) return std::nullopt;
  return line.substr(std::min(line.find_first_not_of(line.front()), line.size()));
}

std::optional<double> number_in(std::string_view cell) {
  if (const std::optional<double> number = parse_number<double>(cell)) return number;
  std::array<char, 64> copy;
  if (cell.size() <= copy.size() && !cell.ends_with(',')) {
    const char* const end = std::ranges::replace_copy(cell, copy.data(), ',', '.').out;
    if (const std::optional<double> number = parse_number<double>({copy.data(), end}))
      return number;
  }
  return is_missing(cell) ? std::optional<double>(NAN) : std::nullopt;
}

}  // namespace fieldgrad::table
