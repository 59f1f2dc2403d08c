// Tables of text with one point in each row.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"
#include "fieldgrad/model/points.hpp"

namespace fieldgrad {

/// What a file cannot say for itself. A position p becomes scale * (p - origin).
struct PointLayout {
  /// From "x", "y", "z", "ux", "uy", "uz", "temperature" and "valid" to a column's name, or its
  /// number from 1 as digits. The empty string says that there is no such column: a displacement
  /// or z is then NaN, and "valid" turns off all marks of failure.
  std::map<std::string, std::string> columns{};
  /// Length per unit of the file, for positions and displacements alike.
  double scale = 1;
  /// Reverses y of positions and displacements.
  bool y_down = false;
  /// The position that becomes zero, in the file's units. Empty means zero.
  std::vector<double> origin{};
};

enum class Quantity { displacement, temperature };

/// Reads the table that a correlation program or a spreadsheet saved. Failed points are dropped
/// and counted. Throws InputError if the table is damaged or ambiguous, or no point is left.
Points read_points(const std::filesystem::path& path, int dimension, Quantity quantity,
                   const PointLayout& layout = {});

/// Writes CSV with a header, the fewest digits that read back exactly, and NaN as an empty cell.
/// `rows` has shape (rows, names). Throws ResourceError if the file cannot be written.
void write_table(const std::filesystem::path& path, const std::vector<std::string>& names,
                 const NdArray& rows);

}  // namespace fieldgrad
