// Typed access to a problem's keys, with errors that name the line or the key.
#pragma once

#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fieldgrad/model/problem.hpp"

namespace fieldgrad {

/// A problem's keys, from a file or from a program.
struct Statement {
  toml::table table{};
  /// May be empty.
  std::filesystem::path file{};
  /// In memory. `{ file = NAME }` stands for one, where an array or a list is wanted.
  std::map<std::string, NdArray> arrays{};
};

/// One value of a statement, or the absence of one.
class Entry {
 public:
  using ReadNumber = std::function<double(const Entry&)>;

  /// The whole. Every entry of a file that is looked at is noted in `sources`.
  Entry(const Statement& statement, Sources& sources);

  explicit operator bool() const { return node_ != nullptr; }
  bool is_list() const { return node_ != nullptr && node_->is_array(); }
  bool is_table() const { return node_ != nullptr && node_->is_table(); }
  bool is_flag() const { return node_ != nullptr && node_->is_boolean(); }
  bool is_text() const { return node_ != nullptr && node_->is_string(); }

  /// Null unless it stands for an array in memory.
  const NdArray* array() const;

  /// Refuses anything but a table with only these keys.
  const Entry& allow(const std::vector<std::string_view>& keys) const;
  Entry operator[](std::string_view key) const;
  /// A table's, in alphabetical order. Anything else has none.
  std::vector<std::string> keys() const;
  /// Refuses its absence.
  Entry required(std::string_view key, std::string_view advice) const;

  /// The items of a list. Anything else counts as a list of one, and absence as a list of none.
  std::vector<Entry> items() const;

  std::string text() const;
  bool flag() const;
  /// It may be written as an expression, such as "1/64".
  double number() const;
  std::int64_t integer() const;
  std::vector<double> numbers(const ReadNumber& read = &Entry::number) const;
  std::vector<std::int64_t> integers() const;
  /// A whole number, cut off at the range of an int.
  int count() const;
  Matrix matrix(const ReadNumber& read = &Entry::number) const;

  /// Its place among `names`, in any letter case.
  std::size_t choice(const std::vector<std::string_view>& names) const;

  /// As Sources takes it.
  const std::string& key() const { return path_; }
  /// Such as "beam.toml:12".
  std::string place() const;
  /// Throws InputError: "<place>: <key> = <value> <predicate>".
  [[noreturn]] void refuse(const std::string& predicate) const;

  /// Runs `work`, and puts this entry's place in front of what it throws.
  template <class Work>
  auto blame(const Work& work) const {
    try {
      return work();
    } catch (const InputError& error) {
      throw InputError(place(), error.what());
    } catch (const ResourceError& error) {
      throw ResourceError(place() + ": " + error.what());
    }
  }

 private:
  Entry child(const toml::node* node, std::string path, std::string name) const;

  std::string place_of(const toml::source_region& region, const std::string& path) const;

  const toml::node* node_;
  std::shared_ptr<const toml::array> list_;  // It holds the node, if that was made from an array.
  const Statement* statement_;
  Sources* sources_;
  std::string path_;
  std::string name_;
};

/// Throws InputError if it is missing or is not TOML.
toml::table parse_file(const std::filesystem::path& file);

}  // namespace fieldgrad
