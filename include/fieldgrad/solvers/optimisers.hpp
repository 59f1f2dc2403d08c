// Optimisers over one tensor, which stays on its device. See docs/gradients.md.
#pragma once

#include <cmath>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "fieldgrad/autodiff/tape.hpp"

namespace fieldgrad {

/// From the unknowns to a loss, or for Gauss-Newton to residuals, by operations of the tape. If it
/// throws InputError or ConvergenceError at a trial point, that counts as a step too far.
using Objective = std::function<Var(const Var&)>;

/// Each has the shape and type of the unknowns, or both are empty. Entries may be infinite.
struct Bounds {
  Tensor low{}, high{};
};

/// All that an optimiser needs to go on exactly as it would have. Later steps leave it unchanged.
using OptimiserState = std::map<std::string, Tensor>;

struct AdamOptions {
  double rate = 1e-3, momentum = 0.9, square_momentum = 0.999, epsilon = 1e-8;
  Bounds bounds{};
};

/// In float32 or float64.
class Adam {
 public:
  explicit Adam(const Tensor& start, AdamOptions settings = {});

  /// Returns the loss before the step.
  double step(const Objective& loss);

  const Tensor& x() const { return x_; }
  OptimiserState state() const;
  void restore(const OptimiserState& state);

  /// They may change between steps.
  AdamOptions options;

 private:
  Tensor x_, mean_, mean_square_;
  double steps_ = 0;
};

struct LbfgsOptions {
  Bounds bounds{};
  /// How many steps it remembers. Each takes two tensors.
  int memory = 10;
  /// The most by which a step may change any entry.
  double longest_step = INFINITY;
  /// Multiplies its second argument by a positive definite guess, up to a factor, at the inverse
  /// Hessian at its first.
  std::function<Tensor(const Tensor&, const Tensor&)> preconditioner{};
  /// The longest multiple of its second argument, either way, that a step from its first may take.
  std::function<double(const Tensor&, const Tensor&)> step_limit{};
};

/// Limited-memory BFGS in float64, projected onto its bounds, with a line search to Wolfe's
/// conditions.
class Lbfgs {
 public:
  explicit Lbfgs(const Tensor& start, LbfgsOptions options = {});

  /// Returns false if it finds no lower point. The loss must be the same in every step.
  bool step(const Objective& loss);
  /// Steps until ten steps together gain less than that share of the loss, and returns how many it
  /// took.
  int minimise(const Objective& loss, int most_steps = 1000, double tolerance = 1e-9);

  const Tensor& x() const { return x_; }
  /// The loss there, once it has stepped.
  double loss() const { return loss_; }
  OptimiserState state() const;
  void restore(const OptimiserState& state);

 private:
  struct Pair {
    Tensor step, change;
    double product;
  };

  Tensor direction(const Tensor& free) const;
  bool search(const Objective& loss, const Tensor& free, const Tensor& along);

  LbfgsOptions options_;
  Tensor x_, gradient_;
  double loss_ = NAN;
  std::deque<Pair> pairs_;
};

/// Residuals r and their Jacobian J at one point.
struct Linearisation {
  Linearisation(const Objective& residuals, const Tensor& x);

  Tensor residual;
  std::vector<Tensor> columns;
  /// J^T J row by row, and J^T r.
  std::vector<double> gram, gradient;
};

struct GaussNewtonOptions {
  Bounds bounds{};
  double longest_step = INFINITY;
  /// It ends where a step would be below this share of a standard error.
  double tolerance = 1e-3;
};

/// Least squares in float64 for a few unknowns of like size, within a trust region. Each step takes
/// one Tape::derivative for each unknown. It does not move where the residuals do not change.
class GaussNewton {
 public:
  explicit GaussNewton(const Tensor& start, GaussNewtonOptions options = {});

  /// Returns false once it has ended.
  bool step(const Objective& residuals);
  /// Returns how many steps it took.
  int minimise(const Objective& residuals, int most_steps = 100);

  const Tensor& x() const { return x_; }
  /// Half the sum of the squared residuals there, once it has stepped.
  double loss() const { return loss_; }
  /// Why it ended short of a minimum, if it was refused the points that it tried.
  const std::string& obstacle() const { return obstacle_; }
  OptimiserState state() const;
  void restore(const OptimiserState& state);

 private:
  GaussNewtonOptions options_;
  Tensor x_;
  double radius_;
  double loss_ = NAN;
  std::string obstacle_;
};

}  // namespace fieldgrad
