// Which columns hold the positions, the values and the marks of failure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fieldgrad/io/points.hpp"
#include "io/table/head.hpp"

namespace fieldgrad::table {

struct Column {
  /// Such as "ux". It is empty in a table that is not of points.
  std::string role{};
  /// From 0. Empty if the user says that the file lacks it.
  std::optional<std::size_t> index{};
  /// Turns its numbers into the unit of the positions.
  double factor = 1;
};

/// A column that tells which points failed.
struct Mark {
  enum class Failure { minus_one, not_positive };

  std::size_t index = 0;
  Failure failure = Failure::not_positive;
};

struct Columns {
  Head head{};
  /// The positions, then the values.
  std::vector<Column> data{};
  std::vector<Mark> marks{};
  std::vector<std::string> notes{};
};

/// `chosen` is PointLayout::columns.
Columns find_columns(const std::filesystem::path& path, int dimension, Quantity quantity,
                     const std::map<std::string, std::string>& chosen);

/// Such as: column 3 "U [mm]"
std::string describe_column(const Head& head, std::size_t index);

}  // namespace fieldgrad::table
