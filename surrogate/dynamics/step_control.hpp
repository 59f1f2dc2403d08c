// The lengths of adaptive steps, and the reasons to give up.
#pragma once

#include "surrogate/dynamics/runge_kutta.hpp"

namespace fieldgrad::ode {

class StepControl {
 public:
  StepControl(const Equation& equation, const OdeOptions& options, const Var& start, double from,
              double to);

  double time() const { return time_; }
  /// The next step whose error is small enough. Throws ConvergenceError.
  Step next();

 private:
  double absolute_tolerance(const Step& step);
  void watch_stiffness(const Step& step);

  const Equation& equation_;
  const OdeOptions& options_;
  Var y_, slope_;
  double time_, end_, shortest_, length_;
  /// The largest entry so far.
  double size_;
  double last_error_ = 1e-4;
  Index tried_ = 0, taken_ = 0;
  int stiff_checks_ = 0;
};

}  // namespace fieldgrad::ode
