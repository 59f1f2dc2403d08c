// What a convolutional neural ODE sees around each point. Its other layers are pointwise, as a PDE
// is a function of one stencil.
#pragma once

#include "fieldgrad/autodiff/sparse.hpp"

namespace fieldgrad::ode {

/// Lists have an entry for each axis of the grid, slowest first.
struct StencilShape {
  /// The taps along each axis, an odd number.
  Index filter = 0;
  /// The points from one tap to the next.
  std::vector<Index> dilations{};
  std::vector<bool> periodic{};

  /// Whether it makes sense for states of shape (component, [z,] [y,] x).
  bool fits(const Shape& state) const;
};

class Stencil {
 public:
  Stencil() = default;
  Stencil(const StencilShape& shape, const Shape& state, const Device& device);

  Index features() const { return features_; }
  /// From float32 (batch, state...) to (batch, feature, point).
  Var operator()(const Var& y) const;

 private:
  Index features_ = 0, points_ = 0;
  SparseMap map_;
  /// What is added to its result, if there are walls.
  Tensor walls_;
};

}  // namespace fieldgrad::ode
