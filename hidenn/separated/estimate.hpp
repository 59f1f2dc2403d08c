#pragma once

#include "hidenn/separated/system.hpp"

namespace fieldgrad::separated {

/// The squared error in energy is r . A^-1 r, for the residual r. In place of A this takes P, a
/// Laplacian whose coefficient is one product and is nowhere above the material's.
class ErrorEstimate {
 public:
  explicit ErrorEstimate(const System& system);

  /// `next` is the best mode that could be added. If A is softer along it than P, as it is in
  /// bending, the whole error is taken to be as soft.
  double squared(const Sum& u, const Sum& next) const;

 private:
  double dual_norm_squared(const Sum& residual, int component) const;

  const System& system_;
  /// The residual of the lift alone.
  Sum unbalanced_;
  /// By axis; the second for those of space alone.
  std::vector<Band> masses_, stiffnesses_;
  Operator laplacian_;
};

}  // namespace fieldgrad::separated
