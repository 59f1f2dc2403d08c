// A batch's rows of a table, and its loss against them. Each runs over (column, row of the batch).
#pragma once

#include <cmath>

#include "kernels/portable.hpp"

namespace fieldgrad {

struct GatherRows {
  const float* table;
  const int* rows;
  Index width;
  float* out;

  FIELDGRAD_INLINE void operator()(int column, int row, int /*z*/) const {
    out[row * width + column] = table[rows[row] * width + column];
  }
};

/// The terms of a weighted sum of MSE and SMAPE, and their slopes. A column's true zero lies at
/// minus its `offset`.
struct FitTerms {
  /// They keep the slope bounded where both values pass through zero, and continuous at the target.
  static constexpr float least_size = 1e-2F, rounding = 1e-3F;

  const float *found, *table, *offset;
  const int* rows;
  Index width;
  float mse, smape;
  float *term, *slope;

  FIELDGRAD_INLINE void operator()(int column, int row, int /*z*/) const {
    const Index i = row * width + column;
    const float wanted = table[rows[row] * width + column];
    const float error = found[i] - wanted, value = found[i] + offset[column];
    const float size = std::fabs(value) + std::fabs(wanted + offset[column]) + least_size;
    const float distance = std::sqrt(error * error + rounding * rounding);
    const float both = 1 / (size * distance);
    const float share = (distance - rounding) * distance * both;
    term[i] = mse * error * error + smape * share;
    slope[i] = 2 * mse * error + smape * both * (error - (value < 0 ? -share : share) * distance);
  }
};

}  // namespace fieldgrad
