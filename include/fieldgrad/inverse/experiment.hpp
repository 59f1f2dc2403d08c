// A load case and what was measured in it. See docs/identification.md.
#pragma once

#include "fieldgrad/model/points.hpp"
#include "fieldgrad/model/problem.hpp"

namespace fieldgrad {

/// As a fix's value, it takes what was measured there.
inline constexpr const char* as_measured = "measured";

/// One component of the total force that the supports on some nodes exert on the body, or the heat
/// that enters through them.
struct MeasuredReaction {
  Selection on{};
  int component = 0;
  double value = 0;
};

/// Displacements, or for heat temperatures.
struct Measured {
  /// At points, or on nodes with components last and NaN where there is no value. Give at most one.
  Points points{};
  NdArray field{};
  /// A side of the grid on which all were taken. `field` then covers that side alone, and points
  /// need no position across it.
  std::string side{};
  /// Points outside the body are dropped and counted, and not refused.
  bool drop_outside = false;
  /// Whatever rigid motion fits best is taken out of the residuals. That is always so for the
  /// motions that no support stops.
  bool remove_rigid_motion = false;
  /// Where rigid motion is free, a large rotation in the data is a true one, and is taken out
  /// exactly. In data from a linear model it is not.
  bool finite_rotation = true;

  std::vector<MeasuredReaction> reactions{};
  /// Standard deviations, of the field's values and of the reactions.
  std::optional<double> noise{}, reaction_noise{};
};

struct Experiment {
  /// They add to the problem's own. Their keys start with such as "experiment[1].".
  std::vector<Fix> fixes{};
  std::vector<Load> loads{};
  /// Forces or heat on the nodes, with components last. May be empty.
  NdArray nodal_loads{};
  Measured measured{};
};

/// What is made small: the distance from the measured values, or the forces that are out of
/// balance where the body takes them. The second needs no solve for a full field, and clean data.
enum class Method { measurements, equilibrium };

/// A model beside one experiment.
struct Comparison {
  /// The values that were used, and how many points were not.
  Points measured;
  /// The model's less those, in their shape.
  NdArray residuals;
  /// The same in the shape of Measured::field, if that was given.
  NdArray field_residuals;
  double rms_residual = 0;
  /// The model's value of each measured reaction.
  std::vector<double> reactions;
};

}  // namespace fieldgrad
