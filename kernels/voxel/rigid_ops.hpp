// Rigid motions of rows of nodes, for kernels/loops.hpp.
#pragma once

#include "kernels/voxel/lattice.hpp"

namespace fieldgrad {

/// Consecutive nodes along x that belong to one part.
struct NodeRun {
  Index first;
  int length;
  int part;
  double start[3];  ///< Where its first node is, from the part's origin, in units of spacing x.
};

/// Writes each run's six moments of a field: its sum, and the sum of position x field.
struct RunMoments {
  static constexpr Index cpu_block = 256;
  const NodeRun* runs;
  const double* field;
  Index volume;
  int components;
  double* moments;

  FIELDGRAD_INLINE void operator()(Index index) const {
    const NodeRun run = runs[index];
    double sum[3] = {};
    double along[3] = {};
    FIELDGRAD_UNROLL
    for (int c = 0; c < 3; ++c) {
      for (int i = 0; c < components && i < run.length; ++i) {
        const double value = field[c * volume + run.first + i];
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

/// Subtracts each part's motion, a translation and then a rotation, from a field.
struct SubtractMotion {
  static constexpr Index cpu_block = 256;
  const NodeRun* runs;
  const double* motions;
  Index volume;
  int components;
  double* field;

  FIELDGRAD_INLINE void operator()(Index index) const {
    const NodeRun run = runs[index];
    const double* t = motions + 6 * Index{run.part};
    const double* w = t + 3;
    const double* p = run.start;
    const double first[3] = {t[0] + w[1] * p[2] - w[2] * p[1], t[1] + w[2] * p[0] - w[0] * p[2],
                             t[2] + w[0] * p[1] - w[1] * p[0]};
    const double slope[3] = {0, w[2], -w[1]};
    FIELDGRAD_UNROLL
    for (int c = 0; c < 3; ++c) {
      for (int i = 0; c < components && i < run.length; ++i) {
        field[c * volume + run.first + i] -= first[c] + slope[c] * i;
      }
    }
  }
};

}  // namespace fieldgrad
