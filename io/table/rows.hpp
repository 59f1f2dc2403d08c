// The numbers below a table's head.
#pragma once

#include "io/table/columns.hpp"
#include "io/table/decimal_mark.hpp"

namespace fieldgrad::table {

/// The rows that did not fail, as the file has them.
struct Rows {
  std::vector<double> numbers{};  // (rows, Columns::data)
  std::vector<Index> lines{};
  /// How many failed or lack a number, and the line of the first.
  Index dropped = 0, first_dropped = 0;
  DecimalMark decimal_mark{};
};

/// Throws InputError for a damaged row, or if there is no row at all.
Rows read_rows(const Columns& columns);

}  // namespace fieldgrad::table
