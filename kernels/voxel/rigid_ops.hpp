// Rigid motions of rows of nodes, for kernels/loops.hpp. A motion is a translation and then a
// rotation; its six moments are a field's sum and then the sum of position x field.
#pragma once

#include "kernels/voxel/finishes.hpp"

namespace fieldgrad {

/// Consecutive nodes along x that belong to one part.
struct NodeRun {
  Index first;
  int length;
  int part;
  double start[3];  ///< Where its first node is, from the part's origin, in units of spacing x.
};

/// A field's entries along runs.
template <class T>
struct RunField {
  const NodeRun* runs;
  T* field;
  Index volume;
  int components;
  /// For a field in float, whose held components are then neither read nor changed.
  const Diagonal* held = nullptr;

  FIELDGRAD_INLINE T masked(Index node, int component, T value) const {
    if constexpr (sizeof(T) == 4) return held[node].if_free(component, value);
    return value;
  }
};

/// Writes each run's six moments.
template <class T>
struct RunMoments {
  static constexpr Index cpu_block = 256;
  RunField<T> in;
  double* moments;

  FIELDGRAD_INLINE void operator()(Index index) const {
    const NodeRun run = in.runs[index];
    double sum[3] = {};
    double along[3] = {};
    for (int i = 0; i < run.length; ++i) {
      FIELDGRAD_UNROLL
      for (int c = 0; c < 3; ++c) {
        if (c >= in.components) continue;
        const double value = in.masked(run.first + i, c, in.field[c * in.volume + run.first + i]);
        sum[c] += value;
        along[c] += (run.start[0] + i) * value;
      }
    }
    double* out = moments + 6 * index;
    FIELDGRAD_UNROLL
    for (int c = 0; c < 3; ++c) out[c] = sum[c];
    out[3] = run.start[1] * sum[2] - run.start[2] * sum[1];
    out[4] = run.start[2] * sum[0] - along[2];
    out[5] = along[1] - run.start[1] * sum[0];
  }
};

/// Adds each part's motion to a field.
template <class T>
struct AddMotion {
  static constexpr Index cpu_block = 256;
  RunField<T> out;
  const double* motions;

  FIELDGRAD_INLINE void operator()(Index index) const {
    const NodeRun run = out.runs[index];
    const double* t = motions + 6 * Index{run.part};
    const double* w = t + 3;
    const double* p = run.start;
    const double first[3] = {t[0] + w[1] * p[2] - w[2] * p[1], t[1] + w[2] * p[0] - w[0] * p[2],
                             t[2] + w[0] * p[1] - w[1] * p[0]};
    const double slope[3] = {0, w[2], -w[1]};
    FIELDGRAD_UNROLL
    for (int c = 0; c < 3; ++c) {
      if (c >= out.components) continue;
      T* values = out.field + c * out.volume + run.first;
      for (int i = 0; i < run.length; ++i)
        values[i] += out.masked(run.first + i, c, static_cast<T>(first[c] + slope[c] * i));
    }
  }
};

/// Adds up six moments over each of some ranges, [starts[i], starts[i + 1]).
struct SumMoments {
  static constexpr Index cpu_block = 1024;
  const Index* starts;
  const double* moments;
  double* out;

  FIELDGRAD_INLINE void operator()(Index i) const {
    double sum = 0;
    for (Index n = starts[i / 6]; n < starts[i / 6 + 1]; ++n) sum += moments[6 * n + i % 6];
    out[i] = sum;
  }
};

/// Multiplies each part's moments by its 6 x 6 matrix. Sums moments . result.
struct MoveParts {
  const double* matrices;
  const double* moments;
  double* motions;

  FIELDGRAD_INLINE Sums<1> operator()(Index i) const {
    double sum = 0;
    FIELDGRAD_UNROLL
    for (int j = 0; j < 6; ++j) sum += matrices[6 * i + j] * moments[i / 6 * 6 + j];
    motions[i] = sum;
    return {{sum * moments[i]}};
  }
};

/// For each run and component, the sums of w, w i and w i^2 over its nodes i, where w is how
/// stiffly a node is tied to what does not move with it.
struct RunTies {
  static constexpr Index cpu_block = 256;
  RunField<float> springs;  ///< Its field may be null.
  const Diagonal* surroundings;
  double* sums;

  FIELDGRAD_INLINE void operator()(Index index) const {
    const NodeRun run = springs.runs[index / springs.components];
    const auto c = static_cast<int>(index % springs.components);
    double sum[3] = {};
    for (int i = 0; i < run.length; ++i) {
      const Index node = run.first + i;
      double tie = surroundings[node].if_free(0, surroundings[node].value());
      if (springs.field != nullptr) tie += springs.field[c * springs.volume + node];
      if (!springs.held[node].is_free(c)) tie = springs.held[node].value();
      sum[0] += tie;
      sum[1] += tie * i;
      sum[2] += tie * i * i;
    }
    FIELDGRAD_UNROLL
    for (int n = 0; n < 3; ++n) sums[3 * index + n] = sum[n];
  }
};

/// Zeroes the values of the cells whose phase is marked.
struct ClearMarked {
  const std::uint16_t* phase;
  const char* marked;
  float* values;

  FIELDGRAD_INLINE void operator()(Index cell) const {
    if (marked[phase[cell]] != 0) values[cell] = 0;
  }
};

}  // namespace fieldgrad
