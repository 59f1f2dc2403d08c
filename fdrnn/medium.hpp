// A survey's grid and materials, checked and resolved on the host.
#pragma once

#include <cmath>
#include <numbers>

#include "fieldgrad/fdrnn/network.hpp"

namespace fieldgrad {

struct WaveProperty {
  const char* name;
  Value WaveMaterial::* value;
  Var WaveInputs::* input;
  bool may_be_zero;

  bool admits(double number) const {
    return (number > 0 || (number == 0 && may_be_zero)) && std::isfinite(number);
  }
};

inline constexpr std::array wave_properties{
    WaveProperty{"velocity", &WaveMaterial::velocity, &WaveInputs::velocity, false},
    WaveProperty{"vp", &WaveMaterial::vp, &WaveInputs::vp, false},
    WaveProperty{"vs", &WaveMaterial::vs, &WaveInputs::vs, true},
    WaveProperty{"density", &WaveMaterial::density, &WaveInputs::density, false},
    WaveProperty{"indicator", &WaveMaterial::indicator, &WaveInputs::indicator, true}};

/// Those that a survey has, by name, as float64 on its points. A void has an indicator of zero, and
/// else the values of some other point.
using WaveMedium = std::map<std::string, NdArray>;

/// Of vs over vp: from it on, the bulk modulus is not positive.
inline constexpr double most_shear_ratio = std::numbers::sqrt3 / 2;

inline bool may_be_void(const WaveMaterial& material) {
  return material.is_void || material.indicator;
}
bool has_property(const Survey& survey, const WaveProperty& property);
/// That of the stencil, or 2 if a void may be anywhere.
int order_of(const Survey& survey);

/// With its size, and a spacing and an origin for each axis. Throws InputError.
PointGrid resolved_grid(const Survey& survey);

/// A value on each point, as float64. Throws InputError, at `source`.
NdArray on_points(const Value& value, const PointGrid& grid, const std::string& source);

/// Which material fills each point, as float64. Throws InputError unless one does.
NdArray material_map(const Survey& survey, const PointGrid& grid);

/// Throws InputError unless it is physical.
WaveMedium medium_of(const Survey& survey, const PointGrid& grid);

/// What a cell's coefficients are means of: the velocity; or the mass and the stiffness, which for
/// elastic waves is the shear modulus, and is followed by Lame's constant.
std::vector<Var> weights_of(const WaveInputs& medium);
std::vector<Tensor> values_of(const std::vector<Var>& weights);

/// Each says what is wrong with values at a point.
std::string fault_of(const WaveProperty& property, double value, const PointGrid& grid,
                     Index point);
std::string fault_of_speeds(double vp, double vs, const PointGrid& grid, Index point);

/// Such as "(10, 20)", of the point with that flat index.
std::string describe_point(const PointGrid& grid, Index index);
/// Such as "x from 0 to 1, y from 0 to 2".
std::string describe_box(const std::vector<double>& lowest, const std::vector<double>& highest);

/// Of any one shot.
Index most_receivers_of(const Survey& survey);
/// How many traces each receiver has.
int components_heard(const Survey& survey);
Shape traces_shape_of(const Survey& survey);
/// From that shape to (shot, receiver and component, sample), and back.
Var by_channel(const Var& traces);
Var by_receiver(const Var& channels, int components);

}  // namespace fieldgrad
