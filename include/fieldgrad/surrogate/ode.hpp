// The solution of dy/dt = f(t, y, weights) as one operation of the tape. See docs/neural-odes.md.
#pragma once

#include <functional>
#include <vector>

#include "fieldgrad/autodiff/tape.hpp"

namespace fieldgrad {

/// It gives a result like y, by operations of the tape, and always the same for the same arguments.
/// The backward pass calls it again, so what it refers to must live as long as the tape. Whatever
/// is learned must come through `weights`.
using RightHandSide = std::function<Var(double t, const Var& y, const Var& weights)>;

/// `dopri5` is Dormand and Prince's pair of orders 5 and 4, and chooses its own steps.
enum class OdeMethod { euler, rk4, dopri5 };

struct OdeOptions {
  OdeMethod method = OdeMethod::dopri5;
  /// The longest step. A fixed method divides each interval between two times evenly.
  double step = 0;
  /// In each adaptive step, each entry's error is within `tolerance` times its size, plus
  /// `absolute_tolerance`. If that is zero, it is a thousandth of the first times the largest entry
  /// so far.
  double tolerance = 1e-6, absolute_tolerance = 0;
  /// Rejected steps count too.
  Index most_steps = 100'000;
  /// The backward pass holds the intermediate values of `block` steps, and up to twice
  /// `checkpoints` states, however many steps there are.
  Index block = 16, checkpoints = 128;
};

/// The states at `times`, which rise from that of `start`, along a new first axis. `start` has any
/// shape, such as (batch, components), and `weights` may be empty. The derivatives are those of the
/// steps that were taken, with their lengths held fixed.
///
/// Throws ConvergenceError, naming the time, if the solution stops being finite or needs too many
/// or too short steps.
Var integrate(const RightHandSide& f, const Var& weights, const Var& start,
              const std::vector<double>& times, const OdeOptions& options = {});

/// Continues x periodically by `width` entries at both ends of an axis. Convolutions with
/// Padding::valid are then periodic.
Var wrap(const Var& x, int axis, Index width);

}  // namespace fieldgrad
