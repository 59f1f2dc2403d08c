#include "io/table/lines.hpp"

#include "kernels/text.hpp"

namespace fieldgrad::table {

Lines::Lines(const std::filesystem::path& path) : file_(path) {
  if (file_.read_up_to(0, 3) == "\xEF\xBB\xBF") block_end_ = 3;
}

// The next block starts with the unfinished line of this one.
void Lines::load() {
  const Index start = block_end_ - std::ssize(rest_);
  block_ = file_.read_up_to(start, 4 * longest);
  block_end_ = start + std::ssize(block_);
  rest_ = block_;
  if (rest_.find('\0') != std::string_view::npos) {
    refuse_file(file_.path(),
                "holds NUL bytes, as UTF-16 text, workbooks and other binary files do; save it as "
                "CSV in UTF-8");
  }
  for (auto at = rest_.find('\r'); at < rest_.size() - 1; at = rest_.find('\r', at + 1)) {
    if (block_[at + 1] != '\n') block_[at] = '\n';
  }
}

std::optional<std::string_view> Lines::next() {
  std::size_t end = rest_.find('\n');
  if (end == std::string_view::npos && block_end_ < file_.size()) {
    load();
    end = rest_.find('\n');
  }
  if (rest_.empty()) return std::nullopt;
  const std::string_view line = rest_.substr(0, end);
  ++number_;
  if (line.size() > longest) {
    refuse_line(file_.path(), number_, "the line is longer than {}; save one point in each line",
                counted(longest, "byte"));
  }
  rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
  return line;
}

}  // namespace fieldgrad::table
