#pragma once

#include "kernels/voxel/neo_hookean.hpp"

namespace fieldgrad {

/// A number and its change along one direction. A kernel of gradients that runs on these gives
/// their change: a product with the Hessian, which is its own transpose.
struct Dual {
  double value, change;

  Dual() = default;
  FIELDGRAD_INLINE Dual(double number, double slope = 0) : value(number), change(slope) {}

  FIELDGRAD_INLINE Dual operator-() const { return {-value, -change}; }
  FIELDGRAD_INLINE Dual& operator+=(Dual other) {
    return *this = {value + other.value, change + other.change};
  }
};

FIELDGRAD_INLINE Dual operator+(Dual a, Dual b) { return a += b; }
FIELDGRAD_INLINE Dual operator-(Dual a, Dual b) { return a += -b; }
FIELDGRAD_INLINE Dual operator*(Dual a, double b) { return {a.value * b, a.change * b}; }

FIELDGRAD_INLINE Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.value * b.change + a.change * b.value};
}

FIELDGRAD_INLINE Dual operator/(Dual a, Dual b) {
  const double per = 1 / b.value;
  return {a.value * per, (a.change - a.value * per * b.change) * per};
}

/// What a kernel is run for: its number, or with duals that number's change.
FIELDGRAD_INLINE double result_of(double number) { return number; }
FIELDGRAD_INLINE double result_of(Dual number) { return number.change; }

template <class T>
FIELDGRAD_INLINE Dual log_of_one_plus(Dual x) {
  return {log_of_one_plus<T>(x.value), x.change / (1 + x.value)};
}

}  // namespace fieldgrad
