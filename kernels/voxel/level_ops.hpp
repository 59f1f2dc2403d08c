// Operations that set up and start a level of multigrid, for kernels/loops.hpp.
#pragma once

#include <cmath>

#include "kernels/voxel/finishes.hpp"
#include "kernels/voxel/medium.hpp"

namespace fieldgrad {

/// Each coarse cell takes the mean of its children's constants. Children beyond the body's end
/// count as void, unless the axis is periodic.
struct CoarsenCell {
  Lattice fine, coarse;
  CellConstants<float> source;
  int constants;
  float* out;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    const int position[3] = {x, y, z};
    int first[3];
    int count[3];
    float share = 1;
    FIELDGRAD_UNROLL
    for (int d = 0; d < 3; ++d) {
      const int ratio = fine.cells[d] == coarse.cells[d] ? 1 : 2;
      first[d] = ratio * position[d];
      count[d] = smaller(ratio, fine.cells[d] - first[d]);
      if ((fine.periodic(d) ? count[d] : ratio) == 2) share /= 2;
    }
    FIELDGRAD_ROLLED
    for (int k = 0; k < constants; ++k) {
      float sum = 0;
      FIELDGRAD_UNROLL
      for (int child = 0; child < 8; ++child) {
        const int i = child & 1, j = child >> 1 & 1, l = child >> 2;
        if (i >= count[0] || j >= count[1] || l >= count[2]) continue;
        sum += source.at(fine.cells.at(first[0] + i, first[1] + j, first[2] + l), k);
      }
      out[k * coarse.cells.count() + coarse.cells.at(x, y, z)] = share * sum;
    }
  }
};

/// A proven bound on the largest eigenvalue of each cell's matrix. Their sum around each node
/// bounds K, so the smoother needs no estimate of the spectrum, which if too low would diverge.
///
/// The modes' squares add up to 2^D |u|^2, and the constant gradient is the stiffest part, whence
/// 2^D (2 mu max a^2 + lambda sum a^2) for slopes a, and 2^D |C| max a^2 in general.
template <class Law>
struct BoundCell {
  CellConstants<float> source;
  float largest_slope, summed_slopes;  ///< Of 2^D a^2.
  float* out;

  FIELDGRAD_INLINE void operator()(Index cell) const {
    if constexpr (!Law::isotropic) {
      out[cell] = largest_slope * spectral_bound(cell);
    } else if constexpr (Law::components == 1) {
      out[cell] = largest_slope * source.values[cell];
    } else {
      const float mu = source.values[cell];
      const float second = source.values[(source.proportional ? 0 : source.stride) + cell];
      const float lambda = second * (source.proportional ? source.ratio : 1.0F);
      out[cell] = 2 * largest_slope * mu + summed_slopes * larger(lambda, 0.0F);
    }
  }

  // The eighth root of the trace of the eighth power, in Mandel's orthonormal notation.
  FIELDGRAD_INLINE float spectral_bound(Index cell) const {
    constexpr int n = Law::strains;
    float matrix[Law::constants];
    source.read(cell, matrix);
    float trace = 0;
    FIELDGRAD_UNROLL
    for (int i = 0; i < n; ++i) {
      FIELDGRAD_UNROLL
      for (int j = 0; j <= i; ++j) {
        const int shears = (i >= Law::dimension) + (j >= Law::dimension);
        matrix[packed(i, j)] *= shears == 2 ? 2.0F : shears == 1 ? 1.41421356F : 1.0F;
      }
      trace += matrix[packed(i, i)];
    }
    if (trace <= 0) return 0;
    FIELDGRAD_UNROLL
    for (int k = 0; k < Law::constants; ++k) matrix[k] /= trace;
    FIELDGRAD_UNROLL
    for (int power = 1; power < 8; power *= 2) square(matrix);
    float sum = 0;
    FIELDGRAD_UNROLL
    for (int i = 0; i < n; ++i) sum += matrix[packed(i, i)];
    return trace * sqrtf(sqrtf(sqrtf(sum)));
  }

  FIELDGRAD_INLINE static void square(float (&matrix)[Law::constants]) {
    float product[Law::constants] = {};
    FIELDGRAD_UNROLL
    for (int i = 0; i < Law::strains; ++i) {
      FIELDGRAD_UNROLL
      for (int j = 0; j <= i; ++j) {
        FIELDGRAD_UNROLL
        for (int k = 0; k < Law::strains; ++k) {
          product[packed(i, j)] += matrix[packed(i, k)] * matrix[packed(k, j)];
        }
      }
    }
    FIELDGRAD_UNROLL
    for (int k = 0; k < Law::constants; ++k) matrix[k] = product[k];
  }
};

/// Marks prescribed unknowns as held, and gives each the spring that stands for it on coarser
/// levels. Within one launch no two unknowns may be of the same node.
struct HoldUnknown {
  const Index* unknowns;
  Index volume;
  float stiffness;  ///< Relative to the diagonal.
  Diagonal* diagonal;
  float* springs;

  FIELDGRAD_INLINE void operator()(Index i) const {
    Diagonal& entry = diagonal[unknowns[i] % volume];
    const auto component = static_cast<int>(unknowns[i] / volume);
    if (entry.is_free(component)) springs[unknowns[i]] += stiffness * entry.value();
    entry.bits |= 1U << component;
  }
};

/// The first smoothing step, from zero, which needs no product: out = weight b / (D + S).
template <int C, bool Springs>
struct RelaxFromZero {
  Relaxation step;
  Index volume;

  FIELDGRAD_INLINE void operator()(Index node) const {
    const Diagonal diagonal{step.diagonal[node].bits};
    float next[C];
    FIELDGRAD_UNROLL
    for (int c = 0; c < C; ++c) {
      const float spring = Springs ? step.springs[c * volume + node] : nothing<float>();
      const float scale = approximate_quotient(step.weight, diagonal.value() + spring);
      next[c] = diagonal.if_free(c, scale * step.b[c * volume + node]);
    }
    FIELDGRAD_UNROLL
    for (int c = 0; c < C; ++c) step.out[c * volume + node] = next[c];
  }
};

/// Turns r = K u into r = factor f - K u. Over the free unknowns, sums |r|^2 and |r - expected|^2.
/// Also sums f . u, if `Loaded`; otherwise f is zero.
template <int C, bool Loaded>
struct SettleResidual {
  const double* f;
  double factor;
  const double* u;
  const double* expected;
  const Diagonal* diagonal;
  Index volume;
  double* r;

  FIELDGRAD_INLINE Sums<3> operator()(Index node) const {
    const Diagonal held{diagonal[node].bits};
    Sums<3> sums{};
    FIELDGRAD_UNROLL
    for (int c = 0; c < C; ++c) {
      const Index i = c * volume + node;
      const double residual = Loaded ? factor * f[i] - r[i] : -r[i];
      const double drift = residual - expected[i];
      const double counts = held.if_free(c, 1);
      sums.value[0] += counts * residual * residual;
      sums.value[1] += counts * drift * drift;
      if (Loaded) sums.value[2] += f[i] * u[i];
      r[i] = residual;
    }
    return sums;
  }
};

/// Calls visitor<C, Flag>() with a number of components and a flag as constants.
template <class Visitor>
decltype(auto) visit_components(int components, bool flag, const Visitor& visitor) {
  const auto with = [&]<int C>() -> decltype(auto) {
    return flag ? visitor.template operator()<C, true>() : visitor.template operator()<C, false>();
  };
  if (components == 1) return with.template operator()<1>();
  if (components == 2) return with.template operator()<2>();
  return with.template operator()<3>();
}

}  // namespace fieldgrad
