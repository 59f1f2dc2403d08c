#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/file.hpp"

namespace fieldgrad {

/// The "Key = value" lines of a MetaImage. Keys match in any letter case and under their synonyms.
class MetaImageHeader {
 public:
  explicit MetaImageHeader(const InputFile& file);

  /// Where the voxels start if they are in the same file.
  Index end() const { return end_; }

  bool has(std::string_view key) const;

  /// These three refuse a key that is absent or whose value has another form.
  const std::string& text(std::string_view key) const;
  template <class Number>
  std::vector<Number> numbers(std::string_view key, Index count) const;
  bool flag(std::string_view key) const;

  /// Throws an InputError that quotes the key's line and goes on with `complaint`.
  [[noreturn]] void refuse(std::string_view key, std::string_view complaint) const;

 private:
  struct Line {
    int number = 0;
    std::string key;
    std::string value;
  };

  void add(int number, std::string_view text);
  const Line& line(std::string_view key) const;

  std::filesystem::path path_;
  std::map<std::string, Line> lines_;
  Index end_ = 0;
};

}  // namespace fieldgrad
