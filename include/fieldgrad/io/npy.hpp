#pragma once

#include <filesystem>

#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad {

/// Reads a NumPy file of any plain numeric type, in either byte order and in C or Fortran order.
/// bool becomes uint8, float16 becomes float32 and long double becomes float64.
/// Throws InputError for anything else, and ResourceError if it does not fit in memory.
NdArray read_npy(const std::filesystem::path& path);

/// Throws ResourceError if the file cannot be written.
void write_npy(const std::filesystem::path& path, const NdArray& array);

}  // namespace fieldgrad
