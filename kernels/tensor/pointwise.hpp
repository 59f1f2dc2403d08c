// Entry by entry, in float or double, for kernels/loops.hpp.
#pragma once

#include <cmath>

#include "kernels/portable.hpp"

namespace fieldgrad {

template <class T>
struct Fill {
  T value;
  T* out;

  FIELDGRAD_INLINE void operator()(Index i) const { out[i] = value; }
};

template <class From, class To>
struct Convert {
  const From* in;
  To* out;

  FIELDGRAD_INLINE void operator()(Index i) const { out[i] = static_cast<To>(in[i]); }
};

template <class T>
struct Affine {
  const T* in;
  T scale, shift;
  T* out;

  FIELDGRAD_INLINE void operator()(Index i) const { out[i] = scale * in[i] + shift; }
};

/// out = *scale in, with the scale on the device.
template <class T>
struct Scale {
  const T* in;
  const T* scale;
  T* out;

  FIELDGRAD_INLINE void operator()(Index i) const { out[i] = *scale * in[i]; }
};

enum class Binary { add, subtract, multiply, divide };

template <Binary Kind, class T>
struct ApplyBinary {
  const T* a;
  const T* b;
  T* out;

  FIELDGRAD_INLINE void operator()(Index i) const {
    out[i] = Kind == Binary::add        ? a[i] + b[i]
             : Kind == Binary::subtract ? a[i] - b[i]
             : Kind == Binary::multiply ? a[i] * b[i]
                                        : a[i] / b[i];
  }
};

template <class T>
struct Select {
  const T* mask;
  const T* a;
  const T* b;
  T* out;

  FIELDGRAD_INLINE void operator()(Index i) const {
    const T first = a[i], second = b[i];
    out[i] = mask[i] != 0 ? first : second;
  }
};

enum class Unary { reciprocal, exp, log, sqrt, pow, sin, cos, tanh, sigmoid, abs, sign, relu };

template <Unary Kind, class T>
struct ApplyUnary {
  const T* in;
  T exponent;
  T* out;

  FIELDGRAD_INLINE void operator()(Index i) const {
    const T x = in[i];
    if constexpr (Kind == Unary::reciprocal) out[i] = 1 / x;
    if constexpr (Kind == Unary::exp) out[i] = std::exp(x);
    if constexpr (Kind == Unary::log) out[i] = std::log(x);
    if constexpr (Kind == Unary::sqrt) out[i] = std::sqrt(x);
    if constexpr (Kind == Unary::pow) out[i] = std::pow(x, exponent);
    if constexpr (Kind == Unary::sin) out[i] = std::sin(x);
    if constexpr (Kind == Unary::cos) out[i] = std::cos(x);
    if constexpr (Kind == Unary::tanh) out[i] = std::tanh(x);
    if constexpr (Kind == Unary::sigmoid) out[i] = 1 / (1 + std::exp(-x));
    if constexpr (Kind == Unary::abs) out[i] = std::fabs(x);
    if constexpr (Kind == Unary::sign) out[i] = x > 0 ? T(1) : x < 0 ? T(-1) : T(0);
    if constexpr (Kind == Unary::relu) out[i] = x < 0 ? T(0) : x;
  }
};

template <class T>
struct SumEntries {
  const T* values;

  FIELDGRAD_INLINE Sums<1> operator()(Index i) const { return {{values[i]}}; }
};

}  // namespace fieldgrad
