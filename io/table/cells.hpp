// The cells of a line, and what they hold.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace fieldgrad::table {

using Cells = std::vector<std::string_view>;

/// A space stands for any run of spaces and tabs.
inline constexpr std::string_view separators = ",;\t ";

/// Fills `cells` with those of `line`, without their padding and quotes.
void split(std::string_view line, char separator, Cells& cells);

/// Whether the last cell opens a quote that the line does not close.
bool is_unfinished(const Cells& cells);

/// How many cells there are without the empty ones at the end.
std::size_t filled(const Cells& cells);

/// What follows the mark, if the line is a comment.
std::optional<std::string_view> comment_in(std::string_view line);

/// With a decimal point or comma. NaN for an empty cell and for the likes of "#N/A"; empty for
/// text.
std::optional<double> number_in(std::string_view cell);

}  // namespace fieldgrad::table
