#pragma once

#include <string>
#include <string_view>

namespace fieldgrad::table {

/// As one cell of CSV, in quotes. What a spreadsheet would run as a formula gets a ' in front.
std::string text_cell(std::string_view text);

}  // namespace fieldgrad::table
