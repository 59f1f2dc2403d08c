#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad {

/// The columns with those names, in that order, of a table of text as a spreadsheet saves it:
/// float64 of shape (rows, names). Throws InputError if one is missing, or lacks a finite number.
NdArray read_table(const std::filesystem::path& path, const std::vector<std::string>& names);

}  // namespace fieldgrad
