// The inside of a NeuralOde.
#pragma once

#include "surrogate/dynamics/stencil.hpp"
#include "surrogate/dynamics/trajectories.hpp"

namespace fieldgrad {

/// It works in float32, on states in deviations from their mean.
struct NeuralOde::Parts {
  Shape state;
  std::vector<double> times;
  std::vector<ode::Component> components;
  /// Both are empty for a dense network.
  ode::StencilShape taps{};
  ode::Stencil stencil{};
  /// Its outputs are rates, in each component's own speed.
  Network network{};
  Tensor weights{};

  Index points() const;
  /// The shape that the network takes.
  Shape input() const { return taps.filter > 0 ? Shape{stencil.features(), points()} : state; }
  /// For a batch, in which one unit of time lasts `durations[n]` for sample n.
  RightHandSide right_hand_side(const std::vector<double>& durations) const;
};

}  // namespace fieldgrad
