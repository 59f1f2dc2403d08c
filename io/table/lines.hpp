// A text file, line by line.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/file.hpp"

namespace fieldgrad::table {

/// Throws an InputError such as "dic.csv:12: ...".
template <class... Arguments>
[[noreturn]] void refuse_line(const std::filesystem::path& path, Index line,
                              fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  throw InputError(fmt::format("{}:{}", path.string(), line),
                   fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// Lines end in LF, CRLF or CR. It holds one block of the file at a time, so a file that is no
/// table is refused at once whatever its size.
class Lines {
 public:
  static constexpr std::size_t longest = 1 << 16;

  explicit Lines(const std::filesystem::path& path);

  /// Valid until the next call. It may keep the CR of its end.
  std::optional<std::string_view> next();

  /// Of the last line given, from 1.
  Index number() const { return number_; }

 private:
  void load();

  InputFile file_;
  std::string block_;
  std::string_view rest_;  // Of the block.
  Index block_end_ = 0;    // In the file.
  Index number_ = 0;
};

}  // namespace fieldgrad::table
