// Interval arithmetic on the steps of a formula.
#pragma once

#include <span>

#include "model/expression.hpp"

namespace fieldgrad::separated {

struct Interval {
  double low = 0, high = 0;

  double width() const { return low == high ? 0 : high - low; }
};

/// Whether its value can jump as its arguments pass some level.
bool jumps(const Expression::Step& step);

/// It holds the step's value for all arguments within these, up to rounding.
Interval enclose(const Expression::Step& step, std::span<const Interval> arguments);

}  // namespace fieldgrad::separated
