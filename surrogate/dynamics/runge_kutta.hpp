// One explicit Runge-Kutta step, in operations of the tape.
#pragma once

#include "fieldgrad/surrogate/ode.hpp"

namespace fieldgrad::ode {

/// A right-hand side with its weights. It throws UsageError if the result is not what it should be.
struct Equation {
  const RightHandSide& f;
  Var weights;

  Var operator()(double t, const Var& y) const;
};

class Step {
 public:
  /// `slope` is that at the start, or empty.
  Step(OdeMethod method, const Equation& equation, double from, double to, Var start, Var slope);

  const Var& start() const { return start_; }
  const Var& end() const { return end_; }
  double length() const { return to_ - from_; }
  const std::vector<Var>& slopes() const { return slopes_; }
  /// Empty unless the method has it anyway.
  Var slope_at_end() const;

  /// Only dopri5 has the rest. This is of order 4 within the step.
  Var at(double time) const;
  /// The largest ratio of an entry's error to what is allowed, or NaN.
  double error(double relative, double absolute) const;
  /// The step times an estimate of the Jacobian's largest eigenvalue. It is stable up to 3.3.
  double stiffness() const;

 private:
  Var advanced(const std::vector<double>& shares, const Var& base) const;

  OdeMethod method_;
  double from_, to_;
  Var start_, end_;
  std::vector<Var> slopes_;
};

}  // namespace fieldgrad::ode
