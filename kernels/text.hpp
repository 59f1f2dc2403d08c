// Numbers and names as messages show them.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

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

/// A key as part of a file's name: "load[0].body[1]" becomes "load0_body1".
inline std::string file_name_of(std::string key) {
  std::erase_if(key, [](char letter) { return letter == '[' || letter == ']'; });
  std::ranges::replace(key, '.', '_');
  return key;
}

/// Adds the sentences that are not there yet.
inline void add_new(std::vector<std::string>& notes, const std::vector<std::string>& more) {
  for (const std::string& note : more) {
    if (std::ranges::count(notes, note) == 0) notes.push_back(note);
  }
}

}  // namespace fieldgrad
