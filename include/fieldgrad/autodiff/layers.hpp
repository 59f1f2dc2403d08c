// The layers of a network, as operations of the tape. Inputs share a device and a type. A GPU loads
// cuBLAS or cuDNN on first use, and throws ResourceError if it cannot.
#pragma once

#include <vector>

#include "fieldgrad/autodiff/tape.hpp"

namespace fieldgrad {

/// (m, k) times (k, n).
Var matmul(const Var& a, const Var& b);

/// x weight^T + bias, for x (batch, in), weight (out, in) and bias (out).
Var dense(const Var& x, const Var& weight, const Var& bias = {});

/// `same` surrounds the input with zeros so that the result has its extents, and needs a filter of
/// odd extents. `valid` keeps only the places where the whole filter fits.
enum class Padding { same, valid };

/// A cross-correlation of stride 1, as in PyTorch, for x (batch, in, [z,] [y,] x), filter
/// (out, in, [z,] [y,] x) and bias (out).
Var convolve(const Var& x, const Var& filter, const Var& bias = {},
             Padding padding = Padding::same);

/// Resizes the last axes to `extents`, larger or smaller, by multilinear interpolation between the
/// centres of cells: PyTorch's align_corners=False.
Var upsample(const Var& x, const std::vector<Index>& extents);

}  // namespace fieldgrad
