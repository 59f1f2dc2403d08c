// Numbers as messages show them.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace fieldgrad {

/// A whole number, such as "1,000,000".
template <class Number>
std::string with_commas(Number number) {
  std::string digits = fmt::format("{:.0f}", static_cast<double>(number));
  const int first = number < 0 ? 1 : 0;
  for (int at = static_cast<int>(digits.size()) - 3; at > first; at -= 3) digits.insert(at, 1, ',');
  return digits;
}

/// Such as "1 cell" or "1,000 cells".
template <class Number>
std::string counted(Number number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

}  // namespace fieldgrad
