// Pointwise operations and reductions on the tape. Operands share a device and a type, and their
// shapes broadcast as NumPy's do.
#pragma once

#include <cmath>

#include "fieldgrad/autodiff/tape.hpp"

namespace fieldgrad {

Var operator+(const Var& a, const Var& b);
Var operator-(const Var& a, const Var& b);
Var operator*(const Var& a, const Var& b);
Var operator/(const Var& a, const Var& b);

/// Adds a term to a sum. Either may be empty, for zero.
inline void accumulate(Var& sum, const Var& term) {
  if (term) sum = sum ? sum + term : term;
}

/// scale x + shift.
Var affine(const Var& x, double scale, double shift);
Var reciprocal(const Var& x);

inline Var operator-(const Var& x) { return affine(x, -1, 0); }
inline Var operator+(const Var& x, double c) { return affine(x, 1, c); }
inline Var operator+(double c, const Var& x) { return affine(x, 1, c); }
inline Var operator-(const Var& x, double c) { return affine(x, 1, -c); }
inline Var operator-(double c, const Var& x) { return affine(x, -1, c); }
inline Var operator*(const Var& x, double c) { return affine(x, c, 0); }
inline Var operator*(double c, const Var& x) { return affine(x, c, 0); }
inline Var operator/(const Var& x, double c) { return affine(x, 1 / c, 0); }
inline Var operator/(double c, const Var& x) { return c * reciprocal(x); }

// These would otherwise hide the functions of plain numbers.
using std::abs, std::cos, std::exp, std::log, std::pow, std::sin, std::sqrt, std::tanh;

Var exp(const Var& x);
Var log(const Var& x);
Var sqrt(const Var& x);
Var square(const Var& x);
Var pow(const Var& x, double exponent);
Var sin(const Var& x);
Var cos(const Var& x);
Var tanh(const Var& x);
Var sigmoid(const Var& x);
/// The slope of each is taken as zero at zero.
Var abs(const Var& x);
Var relu(const Var& x);

/// `a` where the mask is not zero, and `b` elsewhere, whatever the other holds there.
Var select(const Tensor& mask, const Var& a, const Var& b);
Var cast(const Var& x, Type type);

/// Over all entries. They are added in double, in a fixed order.
Var sum(const Var& x);
Var mean(const Var& x);
/// Of two equal shapes.
Var dot(const Var& a, const Var& b);

}  // namespace fieldgrad
