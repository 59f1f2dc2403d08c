#pragma once

#include "surrogate/fields/model.hpp"

namespace fieldgrad::surrogate {

/// Rows of parameters, and their solved entries.
struct Tests {
  NdArray table, solved;
};

/// Compares the result's model, which is `model`, with the tests. It sets the model's errors, and
/// the result's worst sample. The edges count for the worst alone.
void score(const Tests& uniform, const Tests& edges, Model& model, TrainedSurrogate& result);

}  // namespace fieldgrad::surrogate
