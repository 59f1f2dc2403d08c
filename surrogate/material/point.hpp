// A tree with nonlinear leaves, as one material point.
#pragma once

#include <memory>

#include "surrogate/material/model.hpp"

namespace fieldgrad::material {

using Components = std::array<double, 6>;

/// For each component, the stress or else the strain to reach.
struct Aim {
  Components values{};
  std::array<bool, 6> is_stress{};
};

class Point {
 public:
  /// It is unloaded. Throws InputError.
  static std::unique_ptr<Point> of(const Model& model, const PhasePair& phases);

  Point() = default;
  Point(const Point&) = delete;
  Point& operator=(const Point&) = delete;
  virtual ~Point() = default;

  /// Takes one step. If that fails, it returns false and stays where it was.
  virtual bool step(const Aim& aim) = 0;

  /// Means, after the last step.
  Components strain{}, stress{};
  std::array<double, phase_count> plastic_strain{};
  Index iterations = 0;
};

}  // namespace fieldgrad::material
