// The length of a JSON header in eight bytes, the header, and the arrays end to end.
#include "fieldgrad/io/safetensors.hpp"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "io/file.hpp"
#include "kernels/text.hpp"

namespace fieldgrad {
namespace {

using nlohmann::json;

constexpr const char* metadata_key = "__metadata__";
constexpr std::uint64_t longest_header = 100'000'000;  // The format's own limit.

constexpr int deepest_header = 16;  // The format needs 3.

struct Entry {
  std::string name;
  Type type{};
  Shape shape;
  Index begin = 0;  // In bytes from the end of the header.
  Index end = 0;
};

// Such as "F64".
std::string code_of(Type type) {
  return fmt::format("{:c}{}", name_of(type)[0] - 'a' + 'A', 8 * size_of(type));
}

[[noreturn]] void refuse_damaged(const InputFile& file, std::string_view fault) {
  refuse_file(file.path(), "is damaged or is not a safetensors file: {}; copy or save it again",
              fault);
}

// Before parsing, which would take a hundred bytes for each open bracket.
void expect_shallow(const InputFile& file, std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t n = 0; n < text.size(); ++n) {
    if (text[n] == '"') quoted = !quoted;
    if (quoted) {
      n += text[n] == '\\' ? 1 : 0;
    } else if (text[n] == ']' || text[n] == '}') {
      --depth;
    } else if ((text[n] == '[' || text[n] == '{') && ++depth > deepest_header) {
      refuse_damaged(file, fmt::format("its header is nested over {} deep", deepest_header));
    }
  }
}

Type type_for(const InputFile& file, const std::string& name, const std::string& code) {
  for (int n = 0; n <= static_cast<int>(Type::float64); ++n) {
    if (code == code_of(static_cast<Type>(n))) return static_cast<Type>(n);
  }
  refuse_file(file.path(), "holds {:?} as {:?}; save it as F32, F64 or integers", name, code);
}

Entry entry_from(const InputFile& file, const std::string& name, const json& item) {
  const auto counts = [&](const char* key) {
    const json& list = item.at(key);
    const auto is_count = [](const json& n) {
      return n.is_number_unsigned() && n.get<Index>() >= 0;
    };
    if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_count)) {
      refuse_damaged(file, fmt::format("the {} of {:?} is no list of counts", key, name));
    }
    return list.get<std::vector<Index>>();
  };
  const Type type = type_for(file, name, item.at("dtype").get<std::string>());
  const Shape shape = counts("shape");
  const std::vector<Index> offsets = counts("data_offsets");
  if (offsets.size() != 2 ||
      static_cast<double>(offsets[1] - offsets[0]) != bytes_needed(shape, size_of(type))) {
    refuse_damaged(file, fmt::format("the data_offsets of {:?} do not fit {} of shape {}", name,
                                     name_of(type), describe_shape(shape)));
  }
  return {name, type, shape, offsets[0], offsets[1]};
}

// The arrays must cover all that follows `start`, without gaps or overlaps.
void expect_end_to_end(const InputFile& file, std::vector<Entry> entries, Index start) {
  std::ranges::sort(entries, {},
                    [](const Entry& entry) { return std::pair(entry.begin, entry.end); });
  Index end = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != end) {
      refuse_damaged(file, fmt::format("{:?} starts at byte {} of the data, not at {}", entry.name,
                                       with_commas(entry.begin), with_commas(end)));
    }
    end = entry.end;
  }
  file.expect_size(static_cast<double>(start) + static_cast<double>(end));
  if (start + end < file.size()) {
    refuse_damaged(file, "it has " + counted(file.size() - start - end, "byte") + " too many");
  }
}

}  // namespace

Archive read_safetensors(const std::filesystem::path& path) {
  const InputFile file(path);
  std::uint64_t length = 0;
  file.read(0, &length, sizeof length);
  if (length > longest_header) {
    refuse_damaged(file, "its header claims " + counted(length, "byte"));
  }
  const auto start = static_cast<Index>(sizeof length + length);
  file.expect_size(static_cast<double>(start));
  const std::string text = file.read_up_to(sizeof length, static_cast<Index>(length));
  expect_shallow(file, text);
  const json header = json::parse(text, nullptr, false);
  if (!header.is_object()) refuse_damaged(file, "its header is not a JSON object");

  Archive archive;
  std::vector<Entry> entries;
  for (const auto& [name, item] : header.items()) {
    try {
      if (name != metadata_key) {
        entries.push_back(entry_from(file, name, item));
      } else if (!item.is_null()) {
        item.get_to(archive.metadata);
      }
    } catch (const json::exception& error) {
      refuse_damaged(file, fmt::format("its entry {:?} is malformed ({})", name, error.what()));
    }
  }
  expect_end_to_end(file, entries, start);
  for (const Entry& entry : entries) {
    archive.arrays[entry.name] =
        file.read_array(start + entry.begin, entry.shape, entry.type, false);
  }
  return archive;
}

void write_safetensors(const std::filesystem::path& path, const Archive& archive) {
  // The widest types first, so that every array is aligned for readers that map the file.
  std::vector<std::pair<std::string, NdArray>> arrays(archive.arrays.begin(), archive.arrays.end());
  std::ranges::stable_sort(arrays, std::greater{},
                           [](const auto& named) { return size_of(named.second.type()); });

  json header = json::object();
  if (!archive.metadata.empty()) header[metadata_key] = archive.metadata;
  std::size_t offset = 0;
  for (const auto& [name, array] : arrays) {
    if (name == metadata_key) refuse_file(path, "cannot hold an array named {:?}; rename it", name);
    if (!array) refuse_file(path, "cannot hold {:?}, which was never given a shape", name);
    header[name] = {{"dtype", code_of(array.type())},
                    {"shape", array.shape()},
                    {"data_offsets", {offset, offset + array.bytes()}}};
    offset += array.bytes();
  }
  std::string text;
  try {
    text = header.dump();
  } catch (const json::exception& error) {
    refuse_file(path, "can hold only names and metadata in UTF-8 ({})", error.what());
  }
  text.append(-text.size() % 8, ' ');
  const std::uint64_t length = text.size();

  OutputFile file(fmt::format("{}.{}.partial", path.string(), gettid()));
  file.write(&length, sizeof length);
  file.write(text);
  for (const auto& [name, array] : arrays) file.write(array.data(), array.bytes());
  file.close_as(path);
}

}  // namespace fieldgrad
