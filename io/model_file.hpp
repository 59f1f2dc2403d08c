// A trained model of any kind: safetensors whose metadata has its kind, version and checksum.
#pragma once

#include <filesystem>

#include "fieldgrad/kernels/archive.hpp"

namespace fieldgrad {

struct ModelKind {
  const char* name;
  /// Raise it when the same contents come to mean another model.
  int version;
};

/// Throws ResourceError if the file cannot be written.
void write_model(const std::filesystem::path& path, ModelKind kind, Archive archive);

/// The kind that the file names, if any. Throws InputError if it is not safetensors.
std::string kind_of_model(const std::filesystem::path& path);

/// Whether the file says that it is of that kind. Throws InputError if it is not safetensors.
bool is_model(const std::filesystem::path& path, ModelKind kind);

/// Throws InputError unless the file is whole, and of that kind and version.
Archive read_model(const std::filesystem::path& path, ModelKind kind);

}  // namespace fieldgrad
