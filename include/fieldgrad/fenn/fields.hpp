#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fieldgrad/model/grid.hpp"
#include "fieldgrad/physics/results.hpp"

namespace fieldgrad {

struct SolvedState;

/// A solved problem's fields. Its unknowns stay on the device, and each field is derived from them
/// when it is asked for.
class Fields {
 public:
  Fields() = default;
  /// Either state may be null.
  Fields(Grid grid, std::shared_ptr<const SolvedState> solid,
         std::shared_ptr<const SolvedState> heat);

  /// With its size, and a spacing and an origin for each axis.
  const Grid& grid() const { return grid_; }

  /// A new float64 array of shape (z, y, x), and then components if it has several. It holds NaN
  /// where there is no supported material.
  NdArray field(Field which) const;

  std::vector<Statistics> statistics() const;

  /// Writes NAME.npy for each field into `npy_folder`, and all of them and the labels into
  /// `vti_file`. Either path may be empty. `after_each` may throw to stop it.
  void write(const std::vector<Field>& which, const std::filesystem::path& npy_folder,
             const std::filesystem::path& vti_file,
             const std::function<void()>& after_each = {}) const;

  /// A PNG of a scalar field, or of the size of a vector or tensor.
  void draw(Field which, const std::filesystem::path& file, const std::string& title) const;

  /// For the library's own use.
  const SolvedState& state_of(Field which) const;
  /// Shows a strip of one row of cells as a line.
  void keep_first_axis();

 private:
  Grid grid_;
  std::shared_ptr<const SolvedState> solid_, heat_;
};

}  // namespace fieldgrad
