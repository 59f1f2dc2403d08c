#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "fieldgrad/fenn/fields.hpp"
#include "fieldgrad/kernels/device.hpp"
#include "fieldgrad/physics/options.hpp"

namespace fieldgrad {

/// `prescribed` gives the grid's sides the displacement, or temperature, of the uniform field.
enum class Boundary { periodic, prescribed };

struct HomogenizeOptions {
  Boundary boundary = Boundary::periodic;
  /// The load cases to solve, such as "xx" and "xy", or "x" for heat. Empty means all. The entries
  /// of the matrix that need any other are NaN.
  std::vector<std::string> cases{};
  SolverOptions solver{};
  /// Called after each load case with its name and its fields, for a unit mean strain or gradient.
  std::function<void(const std::string&, const Fields&)> local_fields{};
  /// The tolerance then applies to those fields, which takes about twice the iterations.
  bool accurate_fields = false;
};

struct VolumeFraction {
  std::optional<std::int64_t> label;  ///< Without labels there is one for each material.
  int material = 0;
  double fraction = 0;
};

struct Homogenized {
  Grid grid;
  /// Conductivity for heat, otherwise stiffness with engineering shear strain.
  Matrix effective;
  /// Its upper and lower bounds from the volume fractions alone.
  Matrix voigt, reuss;
  /// For thermoelasticity: the free strain per degree and, if every material has one, conductivity.
  Matrix expansion, conductivity;
  /// For solids: "E_x", "nu_xy", "G_xy", "bulk" and so on.
  std::map<std::string, double> constants;
  /// Along each axis: the Voigt bound on conductivity over its effective value.
  std::vector<double> tortuosity;
  std::vector<VolumeFraction> volume_fractions;
  double porosity = 0;

  int iterations = 0;
  double error = 0;  ///< Estimated, relative.
  /// Cells that bear nothing, as they are not joined to the sides or across the period.
  Index unsupported_cells = 0;
  /// Sentences that the user should see.
  std::vector<std::string> notes;
  Timings timings;
};

/// The problem has no fixes or loads. Throws as `solve` does.
Homogenized homogenize(const Problem& problem, const Device& device = Device::automatic(),
                       const HomogenizeOptions& options = {});

/// Young's modulus, or conductivity, as a function of a unit direction.
std::function<double(const std::array<double, 3>&)> directional_modulus(const Matrix& effective,
                                                                        int dimension);

}  // namespace fieldgrad
