// A layer's activation together with its slope, for kernels/loops.hpp.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/portable.hpp"

namespace fieldgrad {

/// exp(x) as power (1 + rest), where `power` is one of two. Unlike std::exp it vectorises. Beyond
/// 80 either way, x counts as 80.
template <class T>
struct Exponential {
  T power, rest;

  FIELDGRAD_INLINE explicit Exponential(T given) {
    constexpr bool narrow = std::is_same_v<T, float>;
    using Bits = std::conditional_t<narrow, std::uint32_t, std::uint64_t>;
    constexpr int mantissa = narrow ? 23 : 52;
    // Adding it rounds to a whole number, and leaves that number's exponent in the lowest bits.
    constexpr T shifter = narrow ? 0x1.8p23 + 127 : 0x1.8p52 + 1023;
    const T x = smaller(larger(given, T(-80)), T(80));
    const T shifted = x * T(1.4426950408889634) + shifter;
    const T whole = shifted - shifter;
    const T r = x - whole * T(0.693145751953125) - whole * T(1.4286068203094173e-6);
    T series = 1;
    FIELDGRAD_UNROLL
    for (int n = narrow ? 7 : 13; n > 1; --n) series = 1 + series * (r * (T(1) / T(n)));
    rest = r * series;
    Bits bits = 0;
    memcpy(&bits, &shifted, sizeof bits);
    bits <<= mantissa;
    memcpy(&power, &bits, sizeof bits);
  }
};

enum class Bend { relu, tanh, silu };

/// In place. `slope` is written only if Sloped.
template <Bend Kind, bool Sloped, class T>
struct Activate {
  T *values, *slope;

  FIELDGRAD_INLINE void operator()(Index i) const {
    const T x = values[i];
    T y = x < 0 ? T(0) : x, rise = x > 0 ? T(1) : T(0);
    if constexpr (Kind == Bend::tanh) {
      const Exponential<T> e(2 * x);
      const T less_one = e.power * e.rest + (e.power - 1);
      y = less_one / (less_one + 2);
      rise = 1 - y * y;
    } else if constexpr (Kind == Bend::silu) {
      const Exponential<T> e(-x);
      const T gate = x < -60 ? T(0) : 1 / (1 + e.power + e.power * e.rest);
      y = x * gate;
      rise = gate * (1 + x * (1 - gate));
    }
    values[i] = y;
    if constexpr (Sloped) slope[i] = rise;
  }
};

}  // namespace fieldgrad
