#include "io/model_file.hpp"

#include <zlib.h>

#include "fieldgrad/io/safetensors.hpp"
#include "io/file.hpp"

namespace fieldgrad {
namespace {

constexpr const char* format = "fieldgrad model";

// safetensors has none, so a changed byte would pass for another model.
std::string checksum_of(const Archive& archive) {
  uLong sum = 0;
  const auto add = [&](const void* data, std::size_t bytes) {
    sum = crc32_z(sum, static_cast<const Bytef*>(data), bytes);
  };
  const auto add_text = [&](const std::string& text) { add(text.c_str(), text.size() + 1); };
  for (const auto& [name, array] : archive.arrays) {
    add_text(fmt::format("{} {} {}", name, name_of(array.type()), describe_shape(array.shape())));
    if (array.bytes() > 0) add(array.data(), array.bytes());
  }
  for (const auto& [name, text] : archive.metadata) {
    if (name != "checksum") add_text(fmt::format("{} {}", name, text));
  }
  return fmt::format("{:08x}", sum);
}

}  // namespace

void write_model(const std::filesystem::path& path, ModelKind kind, Archive archive) {
  archive.metadata["format"] = format;
  archive.metadata["kind"] = kind.name;
  archive.metadata["format_version"] = std::to_string(kind.version);
  archive.metadata["checksum"] = checksum_of(archive);
  write_safetensors(path, archive);
}

std::string kind_of_model(const std::filesystem::path& path) {
  return read_safetensors(path).metadata["kind"];
}

bool is_model(const std::filesystem::path& path, ModelKind kind) {
  return kind_of_model(path) == kind.name;
}

Archive read_model(const std::filesystem::path& path, ModelKind kind) {
  Archive archive = read_safetensors(path);
  auto said = archive.metadata;
  if (said["format"] != format)
    refuse_file(path,
                "is not a model that fieldgrad has trained; task = \"train\" writes one, as does a "
                "separated solve");
  if (said["kind"] != kind.name)
    refuse_file(path, "is a model of the kind {:?}, not {:?}", said["kind"], kind.name);
  if (said["format_version"] != std::to_string(kind.version))
    refuse_file(path, "has the format version {:?}, but this fieldgrad reads {}; make it again",
                said["format_version"], kind.version);
  if (said["checksum"] != checksum_of(archive))
    refuse_file(path, "is damaged: its contents do not match its checksum");
  return archive;
}

}  // namespace fieldgrad
