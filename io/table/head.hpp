// Where in a file the table starts, and what stands above its rows.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"
#include "io/table/names.hpp"

namespace fieldgrad::table {

struct Head {
  std::filesystem::path path{};
  /// One for each column, with the units of a row of units. All are empty if there is no header.
  std::vector<Name> names{};
  /// The line of the header, or of the first row if there is none.
  Index line = 0;
  /// The rows start here or below.
  Index first_row = 0;
  char separator = ',';

  bool has_header() const { return first_row > line; }
};

/// The header is the line whose names are `sufficient`; it may be a comment. If none is, it is the
/// line over the first row of numbers, of which a row needs `needed`.
Head find_head(const std::filesystem::path& path, std::size_t needed,
               const std::function<bool(const std::vector<Name>&)>& sufficient);

}  // namespace fieldgrad::table
