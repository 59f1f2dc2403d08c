// Cross-correlations of stride 1, between images (batch, channel, z, y, x) and filters
// (out, in, z, y, x).
#pragma once

#include "fieldgrad/kernels/tensor.hpp"
#include "kernels/portable.hpp"

namespace fieldgrad {

/// No count or extent may be zero.
struct Convolution {
  int batch, in, out;
  Extents image, filter;
  Extents padding;  // Zeros on each side of the image; fewer than the filter's extent.

  Extents result() const {
    const auto along = [&](int axis) { return image[axis] + 2 * padding[axis] - filter[axis] + 1; };
    return {along(0), along(1), along(2)};
  }

  /// With the filter that FlipFilter gives, this is the transpose with respect to the image.
  Convolution transpose() const {
    const auto along = [&](int axis) { return filter[axis] - 1 - padding[axis]; };
    return {batch, out, in, result(), filter, {along(0), along(1), along(2)}};
  }
};

/// Swaps a filter's two axes of channels, and reverses the others. It runs over (out, in, tap).
template <class T>
struct FlipFilter {
  const T* filter;
  Index in, out, taps;
  T* flipped;

  FIELDGRAD_INLINE void operator()(int o, int i, int tap) const {
    flipped[(i * out + o) * taps + tap] = filter[(o * in + i + 1) * taps - 1 - tap];
  }
};

// `correlate` writes y, with `bias` added to each channel unless it is empty. `filter_gradient`
// writes filter_bar, by the transpose of that with respect to the filter.
namespace cpu {
void correlate(const Convolution& sizes, const Tensor& x, const Tensor& filter, const Tensor& bias,
               const Tensor& y);
void filter_gradient(const Convolution& sizes, const Tensor& x, const Tensor& y_bar,
                     const Tensor& filter_bar);
}  // namespace cpu
namespace cuda {
void correlate(const Convolution& sizes, const Tensor& x, const Tensor& filter, const Tensor& bias,
               const Tensor& y);
void filter_gradient(const Convolution& sizes, const Tensor& x, const Tensor& y_bar,
                     const Tensor& filter_bar);
}  // namespace cuda

}  // namespace fieldgrad
