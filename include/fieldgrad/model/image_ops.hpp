// Preparing an image. Lists are in x, y, z order.
#pragma once

#include <array>
#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad {

/// Keeps the cells from the first index up to, and without, the second along each axis.
NdArray crop(const NdArray& image, const std::vector<std::array<Index, 2>>& ranges);

/// A Gaussian blur, in float32. Its standard deviation is in cells: one number, or one per axis.
/// Beyond the image its edge values continue.
NdArray smooth(const NdArray& image, const std::vector<double>& deviation);

}  // namespace fieldgrad
