#include "io/image/metaimage_header.hpp"

#include <cmath>

#include "io/words.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

constexpr Index longest_header = 1 << 20;

std::string canonical(std::string_view key) {
  std::string name = lower_case(key);
  std::erase_if(name, [](char c) { return c == ' ' || c == '_'; });
  if (name == "position" || name == "origin") return "offset";
  if (name == "rotation" || name == "orientation") return "transformmatrix";
  if (name == "elementbyteordermsb") return "binarydatabyteordermsb";
  return name;
}

}  // namespace

MetaImageHeader::MetaImageHeader(const InputFile& file) : path_(file.path()) {
  const std::string start = file.read_up_to(0, longest_header);
  std::string_view rest = start;
  if (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view text_line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(text_line.size());
    if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
    add(number, trimmed(text_line));
    if (!has("ElementDataFile")) continue;
    // What follows these is voxels or file names. After any other, a stray key still counts.
    const std::string data = lower_case(text("ElementDataFile"));
    if (data == "local" || data == "list" || data.starts_with("list ")) break;
  }
  end_ = std::ssize(start) - std::ssize(rest);
}

void MetaImageHeader::add(int number, std::string_view text) {
  if (text.empty() || text.starts_with('#') || text.starts_with("//")) return;
  const std::size_t equals = text.find('=');
  const std::string_view key = trimmed(text.substr(0, equals));
  const bool plain = std::ranges::all_of(key, [](char c) { return c >= ' ' && c <= '~'; });
  if (equals == std::string_view::npos || !plain) {
    throw InputError(fmt::format("{}:{}", path_.string(), number),
                     fmt::format("{:?} is not a MetaImage line; write Key = value in plain ASCII",
                                 text.substr(0, 40)));
  }
  const Line added{number, std::string(key), std::string(trimmed(text.substr(equals + 1)))};
  const Line& kept = lines_.try_emplace(canonical(key), added).first->second;
  if (lower_case(kept.value) != lower_case(added.value) && canonical(key) != "comment") {
    refuse(key, fmt::format("but line {} has {} = {}; keep one", number, key, added.value));
  }
}

bool MetaImageHeader::has(std::string_view key) const { return lines_.contains(canonical(key)); }

const MetaImageHeader::Line& MetaImageHeader::line(std::string_view key) const {
  if (!has(key)) refuse_file(path_, "lacks the line \"{} = ...\", which a MetaImage needs", key);
  return lines_.at(canonical(key));
}

const std::string& MetaImageHeader::text(std::string_view key) const { return line(key).value; }

template <class Number>
std::vector<Number> MetaImageHeader::numbers(std::string_view key, Index count) const {
  const auto values = parse_numbers<Number>(text(key), blanks);
  if (!values || std::ssize(*values) != count ||
      !std::ranges::all_of(*values, [](Number value) { return std::isfinite(value); })) {
    refuse(key,
           fmt::format("but it needs {}, with no commas",
                       counted(count, std::is_integral_v<Number> ? "whole number" : "number")));
  }
  return *values;
}
template std::vector<Index> MetaImageHeader::numbers(std::string_view, Index) const;
template std::vector<double> MetaImageHeader::numbers(std::string_view, Index) const;

bool MetaImageHeader::flag(std::string_view key) const {
  const std::string value = lower_case(text(key));
  if (value == "true" || value == "1") return true;
  if (value == "false" || value == "0") return false;
  refuse(key, "but it must be True or False");
}

void MetaImageHeader::refuse(std::string_view key, std::string_view complaint) const {
  const Line& faulty = line(key);
  throw InputError(fmt::format("{}:{}", path_.string(), faulty.number),
                   fmt::format("{} = {}, {}", faulty.key, faulty.value, complaint));
}

}  // namespace fieldgrad
