#pragma once

#include <filesystem>

#include "fieldgrad/kernels/archive.hpp"

namespace fieldgrad {

/// Throws InputError if the file is damaged or holds a type that NdArray lacks, and ResourceError
/// if it does not fit in memory.
Archive read_safetensors(const std::filesystem::path& path);

/// Replaces the file in one step once the new one is on the disk, so that a kill or a full disk
/// leaves the earlier one whole. Throws ResourceError if it cannot be written.
void write_safetensors(const std::filesystem::path& path, const Archive& archive);

}  // namespace fieldgrad
