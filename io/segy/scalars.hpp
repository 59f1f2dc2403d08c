// Real numbers as the integers of a trace header, with a scalar that they share.
#pragma once

#include <cmath>
#include <span>

namespace fieldgrad::segy {

struct Scaling {
  int scalar = 1;
  /// The most that a value is moved. It is infinite if no scalar fits them all.
  double error = HUGE_VAL;

  double stored(double value) const {
    return std::nearbyint(scalar < 0 ? value * -scalar : value / scalar);
  }
};

/// The scaling that moves the finite `values` least, with no integer above `limit` in size.
Scaling best_scaling(std::span<const double> values, double limit);

}  // namespace fieldgrad::segy
