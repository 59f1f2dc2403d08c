// Taking apart the text in file names and headers.
#pragma once

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fieldgrad {

inline constexpr std::string_view blanks = " \t\r\n";
inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

inline std::string_view trimmed(std::string_view text, std::string_view padding = blanks) {
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

inline std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return result;
}

/// In lower case, with its dot.
inline std::string extension_of(const std::filesystem::path& path) {
  return lower_case(path.extension().native());
}

/// What lies after the first `opening`, up to any character of `closers` or the end.
inline std::optional<std::string_view> text_after(std::string_view text, std::string_view opening,
                                                  std::string_view closers = "") {
  const std::size_t start = text.find(opening);
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(start + opening.size());
  return text.substr(0, text.find_first_of(closers));
}

/// Empty unless all of `text` is one number.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

/// Empty unless everything between the `separators` is a number.
template <class Number>
std::optional<std::vector<Number>> parse_numbers(std::string_view text,
                                                 std::string_view separators) {
  std::vector<Number> numbers;
  while (!(text = trimmed(text, separators)).empty()) {
    const std::string_view word = text.substr(0, text.find_first_of(separators));
    const std::optional<Number> number = parse_number<Number>(word);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
    text.remove_prefix(word.size());
  }
  return numbers;
}

}  // namespace fieldgrad
