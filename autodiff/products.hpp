// The products and convolutions behind the layers, off the tape.
#pragma once

#include "fieldgrad/autodiff/layers.hpp"
#include "kernels/layers/convolution.hpp"
#include "kernels/layers/product.hpp"

namespace fieldgrad {

/// a b + bias, into `out` if that is given.
Tensor multiply(const Factor& a, const Factor& b, const Tensor& bias = {}, Tensor out = {});

/// Throws UsageError unless the shapes suit each other.
Convolution sizes_of(const Shape& x, const Shape& filter, Padding padding);
Tensor image_gradient(const Convolution& sizes, const Tensor& filter, const Tensor& y_bar);
Tensor filter_gradient(const Convolution& sizes, const Tensor& x, const Tensor& y_bar);

/// The sums over all axes but the second.
Tensor bias_gradient(const Tensor& y_bar);

}  // namespace fieldgrad
