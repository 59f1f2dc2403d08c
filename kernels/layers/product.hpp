// Products of matrices.
#pragma once

#include "fieldgrad/kernels/tensor.hpp"

namespace fieldgrad {

/// A matrix, or its transpose.
struct Factor {
  Tensor stored;
  bool transposed = false;

  Index rows() const { return stored.shape()[transposed ? 1 : 0]; }
  Index columns() const { return stored.shape()[transposed ? 0 : 1]; }
  Index pitch() const { return stored.shape()[1]; }
  Factor transpose() const { return {stored, !transposed}; }
};

// Each sets out = a b, plus `bias` in every row unless it is empty. No extent may be zero.
namespace cpu {
void multiply(const Factor& a, const Factor& b, const Tensor& bias, const Tensor& out);
}
namespace cuda {
void multiply(const Factor& a, const Factor& b, const Tensor& bias, const Tensor& out);
}

}  // namespace fieldgrad
