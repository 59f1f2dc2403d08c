#pragma once

#include "hidenn/separated/system.hpp"

namespace fieldgrad::separated {

/// The squared error in energy is r . A^-1 r, for the residual r. In place of A this takes P, a
/// Laplacian whose coefficient is one product and is nowhere above the material's.
class ErrorEstimate {
 public:
  explicit ErrorEstimate(const System& system);

  /// The parameters' nodes at which it looks: the corners of their ranges, and others at random.
  const std::vector<Place>& points() const { return points_; }

  /// For each of those. `next` holds the best modes that could be added, one after the other. If A
  /// is softer than P along any of them, as it is in bending, the whole error is taken to be as
  /// soft.
  VectorXd squared(const Sum& u, const std::vector<Sum>& next) const;

 private:
  VectorXd dual_norm_squared(const Sum& residual, int component) const;

  const System& system_;
  std::vector<Place> points_;
  /// The residual of the lift alone.
  Sum unbalanced_;
  /// By axis; the second for those of space alone.
  std::vector<Band> masses_, stiffnesses_;
  Operator laplacian_;
};

}  // namespace fieldgrad::separated
