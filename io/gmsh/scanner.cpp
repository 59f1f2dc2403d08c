#include "io/gmsh/scanner.hpp"

#include <utility>

#include "kernels/text.hpp"

namespace fieldgrad::gmsh {
namespace {

// A little of what may not be text at all.
std::string excerpt(std::string_view word) {
  std::string shown(word.substr(0, 40));
  std::ranges::replace_if(shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return shown;
}

}  // namespace

Scanner::Scanner(std::filesystem::path path) : path_(std::move(path)) {
  const InputFile file(path_);
  bytes_ = file.read_array(0, {file.size()}, Type::uint8, false);
  at_ = static_cast<const char*>(bytes_.data());
  end_ = at_ + file.size();
  if (rest().starts_with(byte_order_mark)) at_ += byte_order_mark.size();
}

void Scanner::expect_binary() {
  binary_ = true;
  const auto one = value<std::uint32_t>("the number 1");
  swapped_ = one == 1U << 24U;
  if (one == 1 || swapped_) return;
  refuse("the mark of the byte order is {}, not 1; export the mesh again", one);
}

std::optional<std::string_view> Scanner::open_section() {
  skip_blanks();
  if (at_ == end_) return std::nullopt;
  if (*at_ != '$') {
    if (!section_.empty()) refuse_word("a section such as $Elements");
    refuse_file(
        path_,
        "is not a Gmsh mesh: it starts with \"{}\", not $MeshFormat; save it from Gmsh as .msh",
        excerpt(word()));
  }
  section_ = word().substr(1);
  rest_of_line();
  return section_;
}

void Scanner::close_section() {
  skip_blanks();
  const char* const start = at_;
  const std::string closer = fmt::format("$End{}", section_);
  if (word() == closer) return;
  at_ = start;
  refuse_word(closer);
}

void Scanner::skip_section() {
  const std::string closer = fmt::format("$End{}", section_);
  do {
    const std::size_t found = rest().find(closer);
    if (found == std::string_view::npos) refuse_truncated();
    at_ += found;
  } while (word() != closer);
}

std::string_view Scanner::word() {
  skip_blanks();
  const char* const start = std::exchange(at_, std::find_if(at_, end_, is_blank));
  return {start, at_};
}

std::string_view Scanner::rest_of_line() {
  const char* const start = std::exchange(at_, std::find(at_, end_, '\n'));
  if (at_ != end_) return {start, at_++};
  if (std::string_view(start, end_).find("\r$") == std::string_view::npos) refuse_truncated();
  refuse("its lines end in CR alone; save it with LF or CRLF");
}

Index Scanner::plausible(Index count, int numbers_each, std::string_view noun) const {
  // A number takes at least a digit and a blank, or four bytes.
  if (count >= 0 && count <= (end_ - at_) / (2 * numbers_each)) return count;
  refuse(
      "the remaining {} cannot hold {}; the file is truncated or damaged, so copy or save it again",
      counted(end_ - at_, "byte"), counted(count, noun));
}

void Scanner::refuse_word(std::string_view what) {
  const std::string_view found = word();
  if (at_ == end_) refuse_truncated();
  refuse("expected {}, not \"{}\"; correct it and the counts in ${}, or export the mesh again",
         what, excerpt(found), excerpt(section_));
}

std::string Scanner::place() const {
  const auto* const start = static_cast<const char*>(bytes_.data());
  if (binary_) return fmt::format("{}, byte {}", path_.string(), with_commas(at_ - start));
  return fmt::format("{}:{}", path_.string(),
                     1 + std::count(start, std::max(start, at_ - 1), '\n'));
}

void Scanner::refuse_truncated() const {
  refuse_file(path_, "is truncated: it ends without $End{}; copy or save it again",
              excerpt(section_));
}

}  // namespace fieldgrad::gmsh
