// Reductions other than one sum, for kernels/loops.hpp. See Workers.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/workers.hpp"

namespace fieldgrad {

/// Adds each value to out[worker][its group].
struct SumGroups {
  static constexpr Index cpu_block = 1;
  Workers workers;
  const std::uint16_t* group;
  Index groups;
  const double* values;
  double* out;

  FIELDGRAD_INLINE void operator()(Index worker) const {
    const Index end = workers.end(worker);
    for (Index i = workers.first(worker); i < end;) {
      const Index current = group[i];
      double run = 0;
      for (; i < end && group[i] == current; i += workers.stride) run += values[i];
      out[worker * groups + current] += run;
    }
  }
};

struct Extremes {
  double least = INFINITY, greatest = -INFINITY;
  double least_positive = INFINITY;
  double check = 0;  ///< NaN unless all values are finite.

  FIELDGRAD_INLINE void add(const Extremes& more) {
    least = smaller(least, more.least);
    greatest = larger(greatest, more.greatest);
    least_positive = smaller(least_positive, more.least_positive);
    check += more.check;
  }

  double size() const { return std::max(-least, greatest); }
};

template <class T>
struct FindExtremes {
  static constexpr Index cpu_block = 1;
  Workers workers;
  const T* values;
  Extremes* out;

  FIELDGRAD_INLINE void operator()(Index worker) const {
    Extremes seen;
    const Index end = workers.end(worker);
    for (Index i = workers.first(worker); i < end; i += workers.stride) {
      const double value = values[i];
      seen.add({value, value, value > 0 ? value : INFINITY, value - value});  // NOLINT
    }
    out[worker] = seen;
  }
};

}  // namespace fieldgrad
