#pragma once

#include "fdrnn/model.hpp"

namespace fieldgrad {

/// The inputs are all given and checked: the medium on the grid and any stencil in float64, and the
/// others in the model's precision, with a wavelet for each source and substep.
WaveOutputs propagate(const std::shared_ptr<const WaveModel>& model, const WaveInputs& inputs);
Tensor illuminate(const std::shared_ptr<const WaveModel>& model, const WaveInputs& inputs);

}  // namespace fieldgrad
