// What a neural ODE takes from its data before training: checks, units and time scales.
#pragma once

#include "fieldgrad/surrogate/neural_ode.hpp"

namespace fieldgrad::ode {

/// Of one component, in the training trajectories.
struct Component {
  double mean, deviation, low, high;
  /// Its typical speed, in deviations for each unit of time. It is zero for a constant.
  double speed;

  double scaled(double value) const { return (value - mean) / deviation; }
};

/// Sizes within (trajectory, time, component, point).
struct Layout {
  explicit Layout(const Shape& states);

  Index entries() const { return components * points; }
  Index at(Index trajectory, Index time, Index component = 0) const {
    return ((trajectory * times + time) * components + component) * points;
  }

  Index times, components, points = 1;
};

/// Each throws InputError.
void check_times(const std::vector<double>& times);
void check_finite(const NdArray& states, const char* name);
void check(const Trajectories& data);

/// How many times make an interval over which the states change enough to learn from, and how many
/// intervals a window.
void choose_windows(const Trajectories& data, NeuralOdePlan& plan);
std::vector<Component> components_of(const Trajectories& data, const NeuralOdePlan& plan);

/// Whether the fields are as smooth across the ends of that axis of the array as they are within.
bool looks_periodic(const Trajectories& data, const std::vector<Index>& chosen, int axis);

/// Over how many points along it, from 1 to `most`, they change little even where they are steep.
Index smooth_reach(const Trajectories& data, const std::vector<Index>& chosen, int axis,
                   Index most);

/// Of states whose last axes are (component, point), in float32.
NdArray scaled(const NdArray& states, const std::vector<Component>& components, Index points);

}  // namespace fieldgrad::ode
