#pragma once

#include "fieldgrad/kernels/tensor.hpp"

namespace fieldgrad::cuda {

/// Adds `bias` along the second axis of y, unless it is empty.
void add_bias(const Tensor& bias, const Tensor& y);

}  // namespace fieldgrad::cuda
