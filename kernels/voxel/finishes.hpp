// What becomes of each node's force K u while it is still in registers or in cache. A product, a
// residual and a smoothing step are therefore each one pass over memory.
//
// A finish has `read`, which a traversal calls early to hide the wait for memory, and `write`,
// which returns the node's term of a sum. `volume` is the distance between components.
// `for_each_array` names what it touches beside the kernel's input, for prefetching.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernels/portable.hpp"

namespace fieldgrad {

/// A node's entry of a diagonal matrix that bounds K from above. Its lowest three bits, which no
/// smoother misses, mark the components that are held at zero.
struct Diagonal {
  static constexpr std::uint32_t all_held = 7;
  std::uint32_t bits;

  /// A node of no stiffness is held.
  FIELDGRAD_INLINE static Diagonal from(float value) {
    const float positive = value > 0 ? value : 1.0F;
    std::uint32_t pattern = 0;
    memcpy(&pattern, &positive, sizeof pattern);
    return {value > 0 ? pattern & ~all_held : pattern | all_held};
  }

  FIELDGRAD_INLINE float value() const {
    float number = 0;
    memcpy(&number, &bits, sizeof number);
    return number;
  }

  FIELDGRAD_INLINE bool is_free(int component) const { return (bits >> component & 1U) == 0; }

  /// `number` if the component is free, else zero. Unlike a choice on is_free, it vectorises.
  FIELDGRAD_INLINE float if_free(int component, float number) const {
    std::uint32_t pattern = 0;
    memcpy(&pattern, &number, sizeof pattern);
    pattern &= (bits >> component & 1U) - 1U;
    memcpy(&number, &pattern, sizeof number);
    return number;
  }
};

/// One node's term of the sum.
template <class T>
struct Term {
  T value[1];
};

/// out = the forces.
template <int C, class T>
struct Store {
  static constexpr bool sums = false;
  struct Early {};

  T* out;

  template <class Visit>
  void for_each_array(const Visit& visit) const {
    visit(out, C);
  }

  FIELDGRAD_INLINE Early read(Index /*node*/, Index /*volume*/) const { return {}; }

  FIELDGRAD_INLINE Term<T> write(Index node, Index volume, const Early& /*early*/,
                                 const T (&force)[C]) const {
    FIELDGRAD_UNROLL
    for (int c = 0; c < C; ++c) out[c * volume + node] = force[c];
    return {};
  }
};

/// Keeps a sum over cells as a Diagonal.
struct StoreDiagonal {
  static constexpr bool sums = false;
  struct Early {};

  Diagonal* out;

  template <class Visit>
  void for_each_array(const Visit& visit) const {
    visit(out, 1);
  }

  FIELDGRAD_INLINE Early read(Index /*node*/, Index /*volume*/) const { return {}; }

  FIELDGRAD_INLINE Term<float> write(Index node, Index /*volume*/, const Early& /*early*/,
                                     const float (&sum)[1]) const {
    out[node].bits = Diagonal::from(sum[0]).bits;
    return {};
  }
};

/// out = K u in double, and the sum u . K u.
template <int C, class Stored>
struct Product {
  static constexpr bool sums = true;
  struct Early {
    Stored u[C];
  };

  const Stored* u;
  double* out;

  template <class Visit>
  void for_each_array(const Visit& visit) const {
    visit(out, C);
  }

  FIELDGRAD_INLINE Early read(Index node, Index volume) const {
    Early early;
    FIELDGRAD_UNROLL
    for (int c = 0; c < C; ++c) early.u[c] = u[c * volume + node];
    return early;
  }

  template <class T>
  FIELDGRAD_INLINE Term<T> write(Index node, Index volume, const Early& early,
                                 const T (&force)[C]) const {
    auto sum = nothing<T>();
    FIELDGRAD_UNROLL
    for (int c = 0; c < C; ++c) {
      out[c * volume + node] = force[c];
      sum += force[c] * early.u[c];
    }
    return {{sum}};
  }
};

FIELDGRAD_INLINE float approximate_quotient(float a, float b) {
#ifdef __CUDA_ARCH__
  return __fdividef(a, b);
#else
  return a / b;
#endif
}

/// The arrays and factors of Relax.
struct Relaxation {
  const float* u;
  const float* previous;  ///< Where `momentum` is zero, pass `u` again: it is in cache.
  const float* b;
  const Diagonal* diagonal;
  const float* springs;  ///< A diagonal matrix S that adds to K. May be null.
  float* out;            ///< May be `previous`.
  float keep = 0, momentum = 0, weight = 0, plain = 0;
};

/// out = keep u - momentum previous + (weight / (D + S) + plain) (b - (K + S) u) on the free
/// components, and the sum b . out. That is a Chebyshev step, or with `plain` alone a residual.
template <int C, bool Springs>
struct Relax : Relaxation {
  static constexpr bool sums = true;
  struct Early {
    float u[C], previous[C], b[C], spring[C];
    Diagonal diagonal;
  };

  template <class Visit>
  void for_each_array(const Visit& visit) const {
    visit(out, C);
    visit(b, C);
    visit(diagonal, 1);
    if (Springs) visit(springs, C);
  }

  FIELDGRAD_INLINE Early read(Index node, Index volume) const {
    Early early;
    FIELDGRAD_UNROLL
    for (int c = 0; c < C; ++c) {
      early.u[c] = u[c * volume + node];
      early.previous[c] = previous[c * volume + node];
      early.b[c] = b[c * volume + node];
      early.spring[c] = Springs ? springs[c * volume + node] : nothing<float>();
    }
    early.diagonal.bits = diagonal[node].bits;
    return early;
  }

  FIELDGRAD_INLINE Term<float> write(Index node, Index volume, const Early& early,
                                     const float (&force)[C]) const {
    auto sum = nothing<float>();
    FIELDGRAD_UNROLL
    for (int c = 0; c < C; ++c) {
      float residual = early.b[c] - force[c];
      if (Springs) residual -= early.spring[c] * early.u[c];
      const float scale =
          approximate_quotient(weight, early.diagonal.value() + early.spring[c]) + plain;
      const float next = keep * early.u[c] - momentum * early.previous[c] +
                         early.diagonal.if_free(c, scale * residual);
      out[c * volume + node] = next;
      sum += next * early.b[c];
    }
    return {{sum}};
  }
};

}  // namespace fieldgrad
