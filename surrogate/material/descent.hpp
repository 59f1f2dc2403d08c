// Fitting a tree of a given shape to samples.
#pragma once

#include "fieldgrad/kernels/tensor.hpp"
#include "surrogate/material/draws.hpp"
#include "surrogate/material/samples.hpp"

namespace fieldgrad::material {

/// Samples as a tree takes them. A sample's residual is E' C E - I, for the strains E that have
/// unit energy in its effective stiffness, so that soft directions count as much as stiff ones.
struct Targets {
  explicit Targets(std::span<const Sample> samples);

  struct Misfit {
    /// The mean over the samples of each one's root mean square, smoothed near zero.
    double loss;
    Batch residuals;
    /// What each sample's squares are multiplied by in the loss's quadratic bound.
    std::vector<double> weights;
  };
  Misfit misfit(const Device& host, const Tree& tree) const;

  Batch pairs, strains;
};

/// Levenberg and Marquardt's method on the logits of the fractions and the turns of the normals.
/// Each iterate has exactly the first phase's `fraction`.
class Descent {
 public:
  Descent(const Device& host, const Targets& targets, double fraction, Tree start);

  /// Returns false if it finds no lower point. Throws ConvergenceError if the loss is not finite.
  bool step();

  const Tree& tree() const { return tree_; }
  double loss() const { return misfit_.loss; }

 private:
  Tensor weighted_jacobian();
  Batch sensitivities() const;
  void probe_curvatures(const float* gradient);
  Tree after(const std::vector<double>& step) const;

  const Device& host_;
  const Targets& targets_;
  double fraction_;
  Tree tree_;
  Targets::Misfit misfit_;
  std::vector<double> curvatures_;
  Draws draws_{0, 0};
  float damping_ = 1;
};

}  // namespace fieldgrad::material
