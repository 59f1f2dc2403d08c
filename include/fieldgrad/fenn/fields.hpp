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
#include "fieldgrad/model/problem.hpp"

namespace fieldgrad {

/// The first two lie on nodes, the others at cell centres.
enum class Field {
  displacement,
  temperature,
  stress,
  strain,
  principal_stress,
  principal_strain,
  von_mises,
  energy_density,
  heat_flux,
  temperature_gradient
};

std::string_view name_of(Field field);

/// Those that a solve of this physics gives.
std::vector<Field> fields_of(Physics physics);

/// Over the supported cells of one label or, if there are no labels, of one material. What the
/// physics lacks is empty or zero.
struct Statistics {
  std::optional<std::int64_t> label;
  int material = 0;
  Index cells = 0;  ///< All of them, supported or not.
  double volume_fraction = 0;
  std::vector<double> mean_stress, mean_strain, mean_heat_flux;
  double mean_von_mises = 0, max_von_mises = 0, strain_energy = 0, mean_temperature = 0;
};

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

 private:
  Grid grid_;
  std::shared_ptr<const SolvedState> solid_, heat_;
};

}  // namespace fieldgrad
