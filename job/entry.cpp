#include "job/entry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <climits>
#include <cmath>
#include <numeric>
#include <sstream>
#include <utility>

#include "io/file.hpp"
#include "io/words.hpp"
#include "kernels/text.hpp"
#include "model/expression.hpp"

namespace fieldgrad {
namespace {

constexpr Index largest_file = 16 << 20;
constexpr Index longest_list = 100'000;
constexpr std::size_t longest_quote = 60;
// toml++ recurses on each level and on each part of a key, and searches a list of all tables.
constexpr Index deepest = 32, most_tables = 200'000;

// The last character of the comment or the string that starts at `n`.
std::size_t end_of_text(std::string_view text, std::size_t n) {
  const char mark = text[n];
  if (mark == '#') return std::min(text.find('\n', n), text.size()) - 1;
  const std::string quotes(text.substr(n).starts_with(std::string(3, mark)) ? 3 : 1, mark);
  for (n += quotes.size(); n < text.size() && !text.substr(n).starts_with(quotes); ++n)
    n += mark == '"' && text[n] == '\\' ? 1 : 0;
  // A string in three quotes may end with quotes of its own.
  return quotes.size() == 1 ? n : std::min(text.find_first_not_of(mark, n), text.size()) - 1;
}

void expect_modest(const std::filesystem::path& file, std::string_view text) {
  Index depth = 0, dots = 0, tables = 0;
  bool in_value = false;
  for (std::size_t n = 0; n < text.size(); ++n) {
    const auto expect = [&](bool holds, const char* what, Index limit) {
      if (holds) return;
      throw InputError(
          fmt::format("{}:{}", file.string(), 1 + std::ranges::count(text.substr(0, n), '\n')),
          fmt::format("a problem file may have at most {} {}", with_commas(limit), what));
    };
    const char letter = text[n];
    if (letter == '#' || letter == '"' || letter == '\'') n = end_of_text(text, n);
    if (letter == '.') expect(++dots < deepest, "parts in a dotted key", deepest);
    if (letter == '[' || letter == '{')
      expect(++depth <= deepest, "levels of lists and tables", deepest);
    if (letter == ']' || letter == '}') --depth;
    if (letter == '=') tables += dots;
    if (letter == ']' && depth == 0 && !in_value) tables += dots + 1;
    expect(tables <= most_tables, "tables; put arrays in .npy files", most_tables);
    if (letter == '=' || letter == ',' || letter == '\n') dots = 0;
    in_value = letter == '=' || (in_value && (letter != '\n' || depth > 0));
  }
}

toml::array list_of(const NdArray& array, std::size_t axis, Index& next) {
  toml::array list;
  for (Index n = 0; n < array.shape().at(axis); ++n) {
    axis + 1 < array.shape().size() ? list.push_back(list_of(array, axis + 1, next))
                                    : list.push_back(array[next++]);
  }
  return list;
}

std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t best =
          std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

std::string_view nearest(std::string_view word, const std::vector<std::string_view>& known) {
  const std::string typed = lower_case(word.substr(0, longest_quote));
  return std::ranges::min(
      known, {}, [&](std::string_view name) { return edit_distance(typed, lower_case(name)); });
}

std::string shortened(std::string_view text) {
  return text.size() > longest_quote ? std::string(text.substr(0, longest_quote)) + "..."
                                     : std::string(text);
}

std::string quote(const toml::node& node) {
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* text = node.as_string()) return '"' + shortened(text->get()) + '"';
  if (const auto* table = node.as_table()) {
    return table->size() == 1 && table->contains("file")
               ? "{ file = " + quote(table->at("file")) + " }"
               : "{ ... }";
  }
  if (const auto* list = node.as_array()) {
    std::vector<std::string> items;
    for (std::size_t n = 0; n < std::min(list->size(), longest_quote); ++n)
      items.push_back(quote((*list)[n]));
    return '[' + shortened(fmt::format("{}", fmt::join(items, ", "))) + ']';
  }
  std::ostringstream text;
  text << toml::node_view(&node);
  return text.str();
}

}  // namespace

toml::table parse_file(const std::filesystem::path& file) {
  const InputFile input(file);
  if (input.size() > largest_file) {
    refuse_file(file, "has {} bytes, but a problem file may have {}; put arrays in .npy files",
                with_commas(input.size()), with_commas(largest_file));
  }
  const std::string text = input.read_up_to(0, input.size());
  expect_modest(file, text);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    std::istringstream lines(text);
    std::string line;
    for (toml::source_index n = 0; n < error.source().begin.line; ++n) std::getline(lines, line);
    const bool printable =
        std::ranges::none_of(trimmed(line), [](unsigned char c) { return c < ' ' && c != '\t'; });
    throw InputError(fmt::format("{}:{}", file.string(), error.source().begin.line),
                     fmt::format("{} is not valid TOML ({}); problem files are UTF-8 text, with "
                                 "words in quotes and numbers such as 0.3 or 2e9",
                                 printable ? '`' + shortened(trimmed(line)) + '`' : "this",
                                 error.description()));
  }
}

Entry::Entry(const Statement& statement, Sources& sources)
    : node_(&statement.table), statement_(&statement), sources_(&sources) {
  if (!statement.file.empty()) sources.places[""] = statement.file.string();
}

std::string Entry::place_of(const toml::source_region& region, const std::string& path) const {
  return region.begin.line > 0 ? fmt::format("{}:{}", statement_->file.string(), region.begin.line)
                               : path;
}

const NdArray* Entry::array() const {
  const toml::node* name = node_;
  while (name != nullptr && name->is_table() && name->as_table()->size() == 1)
    name = name->as_table()->get("file");
  if (name == nullptr || !name->is_string()) return nullptr;
  const auto found = statement_->arrays.find(name->as_string()->get());
  return found != statement_->arrays.end() ? &found->second : nullptr;
}

Entry Entry::child(const toml::node* node, std::string path, std::string name) const {
  Entry entry = *this;
  entry.node_ = node;
  entry.path_ = std::move(path);
  entry.name_ = std::move(name);
  if (node != nullptr && !statement_->file.empty())
    sources_->places[entry.path_] = place_of(node->source(), entry.path_);
  return entry;
}

std::string Entry::place() const { return (*sources_)(path_); }

void Entry::refuse(const std::string& predicate) const {
  throw InputError(place(), fmt::format("{} = {} {}", name_, quote(*node_), predicate));
}

const Entry& Entry::allow(const std::vector<std::string_view>& keys) const {
  if (node_ == nullptr) return *this;
  if (!is_table())
    refuse(fmt::format("must be a table, with keys among {}", fmt::join(keys, ", ")));
  for (const auto& [key, value] : *node_->as_table()) {
    if (std::ranges::count(keys, key.str()) > 0) continue;
    throw InputError(
        place_of(key.source(), path_),
        fmt::format("unknown key \"{}\"{}; the nearest known key is \"{}\", and all are {}",
                    shortened(key.str()), name_.empty() ? "" : " in " + name_,
                    nearest(key.str(), keys), fmt::join(keys, ", ")));
  }
  return *this;
}

Entry Entry::operator[](std::string_view key) const {
  return child(is_table() ? node_->as_table()->get(key) : nullptr,
               fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key), std::string(key));
}

std::vector<std::string> Entry::keys() const {
  std::vector<std::string> names;
  if (!is_table()) return names;
  for (const auto& [key, value] : *node_->as_table()) names.emplace_back(key.str());
  return names;
}

Entry Entry::required(std::string_view key, std::string_view advice) const {
  Entry entry = (*this)[key];
  if (!entry)
    throw InputError(place(), fmt::format("{} is missing{}; {}", key,
                                          name_.empty() ? "" : " from " + name_, advice));
  return entry;
}

std::vector<Entry> Entry::items() const {
  if (const NdArray* given = array()) {
    if (given->size() > longest_list)
      throw InputError(place(),
                       fmt::format("an array of shape {} is too large for {}, which takes a list",
                                   describe_shape(given->shape()), name_));
    Entry whole = *this;
    Index next = 0;
    whole.list_ = std::make_shared<toml::array>(list_of(*given, 0, next));
    whole.node_ = whole.list_.get();
    return whole.items();
  }
  std::vector<Entry> entries;
  const std::size_t count = is_list() ? node_->as_array()->size() : node_ != nullptr ? 1 : 0;
  if (count > longest_list && node_->source().begin.line > 0)
    refuse(fmt::format("has {}, and the limit is {}; put arrays in .npy files",
                       counted(count, "item"), with_commas(longest_list)));
  entries.reserve(count);
  for (std::size_t n = 0; n < count; ++n) {
    entries.push_back(child(is_list() ? node_->as_array()->get(n) : node_,
                            fmt::format("{}[{}]", path_, n), name_));
  }
  return entries;
}

std::string Entry::text() const {
  if (!is_text()) refuse("must be text in quotes");
  return node_->as_string()->get();
}

bool Entry::flag() const {
  if (!node_->is_boolean()) refuse("must be true or false, without quotes");
  return node_->as_boolean()->get();
}

double Entry::number() const {
  if (const auto* whole = node_->as_integer()) return static_cast<double>(whole->get());
  if (const auto* real = node_->as_floating_point()) return real->get();
  if (!is_text()) refuse("must be a number");
  Expression expression(text(), place(), 3, false);
  if (!expression.is_constant()) refuse("must be one number, which cannot depend on position");
  return expression({});
}

std::int64_t Entry::integer() const {
  if (const auto* whole = node_->as_integer()) return whole->get();
  const double value = number();
  if (value != std::rint(value) || std::abs(value) > 1e18) refuse("must be a whole number");
  return static_cast<std::int64_t>(value);
}

std::vector<double> Entry::numbers(const ReadNumber& read) const {
  std::vector<double> values;
  for (const Entry& item : items()) values.push_back(read(item));
  if (node_ != nullptr && values.empty()) refuse("is empty; give it numbers, or leave it out");
  return values;
}

std::vector<std::int64_t> Entry::integers() const {
  std::vector<std::int64_t> values;
  for (const Entry& item : items()) values.push_back(item.integer());
  if (node_ != nullptr && values.empty()) refuse("is empty; give it numbers, or leave it out");
  return values;
}

int Entry::count() const {
  return static_cast<int>(std::clamp<std::int64_t>(integer(), INT_MIN, INT_MAX));
}

Matrix Entry::matrix(const ReadNumber& read) const {
  Matrix rows;
  for (const Entry& row : items()) {
    if (!row.is_list() && row.array() == nullptr)
      refuse("must be a list of rows, such as [[1, 0], [0, 1]]");
    rows.push_back(row.numbers(read));
  }
  if (node_ != nullptr && rows.empty()) refuse("is empty; give it rows, or leave it out");
  return rows;
}

std::size_t Entry::choice(const std::vector<std::string_view>& names) const {
  const auto found = std::ranges::find(names, lower_case(trimmed(text())));
  if (found == names.end())
    refuse(fmt::format("is unknown here; use one of {}", fmt::join(names, ", ")));
  return found - names.begin();
}

}  // namespace fieldgrad
