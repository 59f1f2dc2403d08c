// The words and numbers of a .msh file, whose sections hold either text or bytes.
#pragma once

#include <cstring>

#include "io/file.hpp"
#include "io/words.hpp"

namespace fieldgrad::gmsh {

/// Its failures are InputErrors. Every `what` names the thing expected, such as "a node number".
class Scanner {
 public:
  explicit Scanner(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  bool binary() const { return binary_; }

  /// Reads the number 1 that gives the byte order. From then on `value` and `size` read bytes.
  void expect_binary();

  /// How many bytes a `size` has.
  void set_size_bytes(int bytes) { size_bytes_ = bytes; }

  /// The next section's name without its $, or nothing at the end of the file.
  std::optional<std::string_view> open_section();
  void close_section();
  void skip_section();

  std::string_view word();
  std::string_view rest_of_line();

  /// A number that is text even in a binary file.
  template <class Number>
  Number text(const char* what) {
    skip_blanks();
    Number number{};
    const char* const first = at_ + (at_ != end_ && *at_ == '+');
    const auto [last, error] = std::from_chars(first, end_, number);
    if (error != std::errc{} || last == end_ || !is_blank(*last)) refuse_word(what);
    at_ = last;
    return number;
  }

  template <class Number>
  Number value(const char* what) {
    if (!binary_) return text<Number>(what);
    Number number{};
    if (end_ - at_ < static_cast<Index>(sizeof number)) refuse_truncated();
    std::memcpy(&number, at_, sizeof number);
    at_ += sizeof number;
    if (swapped_) swap_bytes(&number, 1, sizeof number);
    return number;
  }

  /// Unparsed, since Gmsh rounds the bounds of an empty box to more than any double.
  void skip_real() {
    if (binary_) {
      value<double>("a number");
    } else if (word().empty()) {
      refuse_truncated();
    }
  }

  /// A count, or the number of a node or an element.
  Index size(const char* what) {
    const Index number =
        binary_ && size_bytes_ == 4 ? Index{value<std::uint32_t>(what)} : value<Index>(what);
    if (number < 0) refuse("{} cannot be {}; export the mesh again", what, number);
    return number;
  }

  /// Refuses a count of things, each of so many numbers, that the rest of the file cannot hold.
  Index plausible(Index count, int numbers_each, std::string_view noun) const;

  /// In text, refuses anything more on the line.
  void end_record() {
    if (binary_) return;
    while (at_ != end_ && *at_ != '\n' && is_blank(*at_)) ++at_;
    if (at_ != end_ && *at_ != '\n') refuse_word("the end of the line");
  }

  /// With the line, or in a binary file the byte, that was read last.
  template <class... Arguments>
  [[noreturn]] void refuse(fmt::format_string<Arguments...> message,
                           Arguments&&... arguments) const {
    throw InputError(place(), fmt::format(message, std::forward<Arguments>(arguments)...));
  }

  /// Refuses the next word.
  [[noreturn]] void refuse_word(std::string_view what);

 private:
  static bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

  void skip_blanks() {
    while (at_ != end_ && is_blank(*at_)) ++at_;
  }

  std::string_view rest() const { return {at_, end_}; }
  std::string place() const;
  [[noreturn]] void refuse_truncated() const;

  std::filesystem::path path_;
  NdArray bytes_;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
  std::string_view section_;
  bool binary_ = false;
  bool swapped_ = false;
  int size_bytes_ = 4;
};

}  // namespace fieldgrad::gmsh
