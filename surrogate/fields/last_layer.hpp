// A network's last layer is linear, so least squares finds its best weights for any outputs.
#pragma once

#include "fieldgrad/autodiff/network.hpp"

namespace fieldgrad::surrogate {

/// With that many outputs.
Network widened(const Network& network, Index outputs);

/// The weights of `widened` whose last layer best gives the first `rows` of `outputs`.
Tensor fit_last_layer(const Network& network, const Tensor& weights, const Tensor& inputs,
                      const NdArray& outputs, Index rows);

/// Output n of `from` becomes output places[n] of `to`, or is dropped if that is negative.
Tensor with_outputs_moved(const Network& from, const Tensor& weights, const Network& to,
                          const std::vector<Index>& places);

}  // namespace fieldgrad::surrogate
