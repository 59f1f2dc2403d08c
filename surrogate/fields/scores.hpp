#pragma once

#include "surrogate/fields/model.hpp"

namespace fieldgrad::surrogate {

/// Compares the result's model, which is `model`, with the solved entries of each row of `table`.
/// It sets the model's errors, and the result's worst sample.
void score(const NdArray& table, const NdArray& solved, Model& model, TrainedSurrogate& result);

}  // namespace fieldgrad::surrogate
