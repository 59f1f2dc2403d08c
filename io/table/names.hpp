// What correlation programs call their columns and units.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fieldgrad::table {

/// The name of a column, taken apart.
struct Name {
  Name() = default;
  explicit Name(std::string_view cell);

  /// Such as "Disp_X [mm]".
  std::string text;
  /// "Disp_X".
  std::string stem;
  /// "dispx".
  std::string key;
  /// "mm", or empty.
  std::string unit;
};

/// In lower case, without the spaces and punctuation that join words.
std::string key_of(std::string_view text);

/// For a message: all of a few, and else the first and the last ones.
std::string some_of(const std::vector<std::string>& names);

/// Whether programs use this name for `role`, such as "ux".
bool is_usual_for(std::string_view role, const Name& name);

/// Whether the cell is a known unit, or anything in brackets.
bool is_unit(std::string_view cell);

/// Without brackets. Empty if the cell states no unit, as "[-]" does.
std::string unit_in(std::string_view cell);

/// How many of `to` make one of `from`. Empty if that is not known, as for pixels and millimetres.
std::optional<double> conversion(std::string_view from, std::string_view to);

}  // namespace fieldgrad::table
