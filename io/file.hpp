// Files whose every read, write and close is checked.
#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad {

/// Throws an InputError whose sentence has the file as its subject: "scan.raw has 12 bytes...".
template <class... Arguments>
[[noreturn]] void refuse_file(const std::filesystem::path& path,
                              fmt::format_string<Arguments...> predicate,
                              Arguments&&... arguments) {
  throw InputError(path.string() + " " +
                   fmt::format(predicate, std::forward<Arguments>(arguments)...));
}

/// An array for the contents of a file, which is named if they do not fit in memory.
NdArray allocate_for(const std::filesystem::path& path, const Shape& shape, Type type);

/// In floating point, so that a corrupt header cannot wrap around to a plausible size.
double bytes_needed(const Shape& shape, std::size_t entry_bytes);

/// Turns big-endian entries into the machine's own.
void swap_bytes(void* entries, Index count, std::size_t entry_bytes);

/// Gives the file the first unused name of NAME.~1~, NAME.~2~ and so on, and returns that.
std::filesystem::path set_aside(const std::filesystem::path& file);

struct CloseStream {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};

/// Its failures are InputErrors.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  Index size() const { return size_; }

  /// Refuses the file as truncated unless it has that many bytes.
  void expect_size(double bytes) const;

  void read(Index offset, void* destination, Index bytes) const;

  /// Fewer bytes where the file ends sooner.
  std::string read_up_to(Index offset, Index bytes) const;

  /// Entries that lie in the file in C order.
  NdArray read_array(Index offset, const Shape& shape, Type type, bool big_endian) const;

 private:
  std::filesystem::path path_;
  std::unique_ptr<std::FILE, CloseStream> stream_;
  Index size_ = 0;
};

/// Its failures are ResourceErrors. A file that was not closed successfully is removed, so that
/// half a result is never taken for a whole one.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  const std::filesystem::path& path() const { return path_; }

  void write(const void* source, std::size_t bytes);
  void write(std::string_view text) { write(text.data(), text.size()); }
  void close();

  /// Closes it once it is on the disk, and renames it to `target` in the same folder.
  void close_as(const std::filesystem::path& target);

 private:
  [[noreturn]] static void fail(const std::filesystem::path& path);

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, CloseStream> stream_;
  bool complete_ = false;
};

}  // namespace fieldgrad
