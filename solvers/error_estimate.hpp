#pragma once

#include <vector>

namespace fieldgrad {

/// Bounds the error of conjugate gradients in the energy norm, from its own coefficients.
///
/// The squared error r . K^-1 r is a Riemann-Stieltjes integral over the spectrum of the
/// preconditioned matrix, and Gauss-Radau quadrature with a node below that spectrum overestimates
/// it. The node is put well below the smallest Ritz value, so that a plateau, on which steps gain
/// little though much remains, does not pass for convergence.
class ErrorEstimate {
 public:
  /// `hidden` is how small, relative to the largest, an eigenvalue may be that has not shown itself
  /// yet: about the inverse of the material contrast.
  explicit ErrorEstimate(double hidden) : hidden_(hidden) {}

  /// Records a step of that length along a direction z + beta p.
  void add_step(double length, double beta);

  /// Forgets the steps, but not what they showed of the spectrum.
  void restart() { steps_.clear(); }

  /// The bound, given r . z after the last step and the beta that follows from it.
  double squared_error(double rz, double beta) const;

  /// The ratio of the largest to the smallest Ritz value so far.
  double condition() const { return largest_ / smallest_; }

 private:
  struct Step {
    double length, beta;
  };

  /// What the last step's length would have to be for `node` to be a Ritz value, less what it was.
  /// It is positive only if `node` is below all Ritz values.
  double slack(double node) const;

  double hidden_;
  double smallest_ = 0;
  double largest_ = 0;
  std::vector<Step> steps_;
};

}  // namespace fieldgrad
