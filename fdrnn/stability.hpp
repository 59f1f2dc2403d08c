// The longest stable step of a staggered cell, from its actual operator.
#pragma once

#include "fdrnn/model.hpp"

namespace fieldgrad {

struct StableStep {
  double step;
  /// The flat index of the grid's point that limits it, if it is below what was enough.
  Index point;
};

/// A bound from below, which it sharpens until it is `enough`, or for some turns. `weights` are
/// from `weights_of`, and `guess` is a step of about that size.
StableStep stable_step(const WaveModel& model, std::vector<Tensor> weights, double guess,
                       double enough);

}  // namespace fieldgrad
