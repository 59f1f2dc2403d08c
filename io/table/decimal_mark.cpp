#include "io/table/decimal_mark.hpp"

#include "io/table/lines.hpp"
#include "io/words.hpp"

namespace fieldgrad::table {
namespace {

bool may_group_thousands(std::string_view cell) {
  cell = trimmed(cell, "+-");
  const std::size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell.front() != '0' && cell.size() == comma + 4 &&
         cell.find_first_of("eE") == std::string_view::npos;
}

}  // namespace

void DecimalMark::see(std::string_view cell, Index line) {
  const auto has = [&](char mark) { return cell.find(mark) != std::string_view::npos; };
  if (point_.line == 0 && has('.')) point_ = {std::string(cell), line};
  if (comma_is_certain_ || !has(',')) return;
  if (comma_.line == 0) comma_ = {std::string(cell), line};
  comma_is_certain_ = !may_group_thousands(cell);
}

bool DecimalMark::is_comma(const Head& head) const {
  if (comma_.line == 0) return false;
  if (point_.line != 0) {
    refuse_line(head.path, comma_.line,
                "{:?} has a comma, but {:?} in line {} has a point, so one may group thousands; "
                "save the numbers with one decimal mark and no grouping",
                comma_.cell, point_.cell, point_.line);
  }
  // Programs separate by semicolons because the comma is their decimal mark.
  if (!comma_is_certain_ && head.separator != ';') {
    refuse_line(head.path, comma_.line,
                "the comma in {:?} may mark decimals or group thousands; save the numbers with "
                "decimal points and no grouping",
                comma_.cell);
  }
  return true;
}

}  // namespace fieldgrad::table
