#include "io/file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <system_error>

#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

static_assert(std::endian::native == std::endian::little, "the formats assume little-endian hosts");

constexpr std::size_t most_axes = 64;  // As in NumPy.
// No bytes vouch for the other extents of an empty array, yet its readers may loop over them.
constexpr double most_empty_rows = 1U << 31U;

std::string system_reason() { return std::generic_category().message(errno); }

template <class Word>
void swap_words(void* words, Index count, auto swap) {
  for (Word& word : std::span(static_cast<Word*>(words), count)) word = swap(word);
}

}  // namespace

NdArray allocate_for(const std::filesystem::path& path, const Shape& shape, Type type) {
  if (shape.size() > most_axes)
    refuse_file(path, "holds an array of {} axes, and the limit is {}", with_commas(shape.size()),
                most_axes);
  if (Shape others = shape; std::erase(others, 0) > 0 && bytes_needed(others, 1) > most_empty_rows)
    refuse_file(path, "is damaged: it holds an empty array of shape {}", describe_shape(shape));
  try {
    return {shape, type};
  } catch (const ResourceError& error) {
    throw ResourceError(fmt::format("{} holds {} of shape {}: {}", path.string(), name_of(type),
                                    describe_shape(shape), error.what()));
  }
}

double bytes_needed(const Shape& shape, std::size_t entry_bytes) {
  if (std::ranges::count(shape, 0) > 0) return 0;  // Even if the other extents overflow.
  auto bytes = static_cast<double>(entry_bytes);
  for (const Index extent : shape) bytes *= static_cast<double>(extent);
  return bytes;
}

void swap_bytes(void* entries, Index count, std::size_t entry_bytes) {
  if (entry_bytes == 2) {
    swap_words<std::uint16_t>(entries, count, [](auto word) { return __builtin_bswap16(word); });
  } else if (entry_bytes == 4) {
    swap_words<std::uint32_t>(entries, count, [](auto word) { return __builtin_bswap32(word); });
  } else if (entry_bytes > 1) {
    char* entry = static_cast<char*>(entries);
    for (Index i = 0; i < count; ++i, entry += entry_bytes)
      std::reverse(entry, entry + entry_bytes);
  }
}

std::filesystem::path set_aside(const std::filesystem::path& file) {
  for (int n = 1;; ++n) {
    std::filesystem::path backup = fmt::format("{}.~{}~", file.string(), n);
    if (std::filesystem::exists(std::filesystem::symlink_status(backup))) continue;
    std::filesystem::rename(file, backup);
    return backup;
  }
}

InputFile::InputFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  size_ = static_cast<Index>(std::filesystem::file_size(path_, error));
  if (error) refuse_file(path_, "cannot be read: {}", error.message());
  stream_.reset(std::fopen(path_.c_str(), "rbe"));
  if (!stream_) refuse_file(path_, "cannot be read: {}", system_reason());
}

void InputFile::expect_size(double bytes) const {
  if (bytes <= static_cast<double>(size_)) return;
  refuse_file(path_, "is truncated: it has {}, but needs at least {}; copy or save it again",
              counted(size_, "byte"), with_commas(bytes));
}

void InputFile::read(Index offset, void* destination, Index bytes) const {
  expect_size(static_cast<double>(offset) + static_cast<double>(bytes));
  for (Index done = 0; done < bytes;) {
    const Index count = pread(fileno(stream_.get()), static_cast<char*>(destination) + done,
                              bytes - done, offset + done);
    if (count == 0) refuse_file(path_, "shrank while it was being read");
    if (count < 0 && errno != EINTR) refuse_file(path_, "cannot be read: {}", system_reason());
    done += std::max<Index>(count, 0);
  }
}

std::string InputFile::read_up_to(Index offset, Index bytes) const {
  std::string text(std::max<Index>(0, std::min(bytes, size_ - offset)), '\0');
  if (!text.empty()) read(offset, text.data(), std::ssize(text));
  return text;
}

NdArray InputFile::read_array(Index offset, const Shape& shape, Type type, bool big_endian) const {
  expect_size(static_cast<double>(offset) + bytes_needed(shape, size_of(type)));
  NdArray array = allocate_for(path_, shape, type);
  read(offset, array.data(), static_cast<Index>(array.bytes()));
  if (big_endian) swap_bytes(array.data(), array.size(), size_of(type));
  return array;
}

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)), stream_(std::fopen(path_.c_str(), "wbe")) {
  if (!stream_) fail(path_);
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  if (!complete_ && std::filesystem::is_regular_file(symlink_status(path_, ignored))) {
    std::filesystem::remove(path_, ignored);
  }
}

void OutputFile::write(const void* source, std::size_t bytes) {
  if (std::fwrite(source, 1, bytes, stream_.get()) != bytes) fail(path_);
}

void OutputFile::close() {
  if (std::fclose(stream_.release()) != 0) fail(path_);
  complete_ = true;
}

void OutputFile::close_as(const std::filesystem::path& target) {
  if (std::fflush(stream_.get()) != 0 || fsync(fileno(stream_.get())) != 0) fail(path_);
  if (std::fclose(stream_.release()) != 0) fail(path_);
  if (std::rename(path_.c_str(), target.c_str()) != 0) fail(target);
  complete_ = true;
  // Not every file system can sync a folder. A power cut then leaves either file, but a whole one.
  const int folder = open((target.parent_path() / ".").c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  ::close(folder);
}

void OutputFile::fail(const std::filesystem::path& path) {
  const std::string reason = system_reason();
  throw ResourceError(fmt::format("{} cannot be written: {}", path.string(), reason));
}

}  // namespace fieldgrad
