#pragma once

#include "inverse/fit.hpp"

namespace fieldgrad {

/// For the solves of Gauss-Newton. A direction that the data cannot see must stand out from their
/// errors.
inline constexpr Accuracy full_accuracy{1e-10, 1e-8};

/// Sets the result's unknowns, ratios and correlations, and notes what the data leave open. `noise`
/// is their standard deviation in the model's units, or NaN.
void assess(FitModel& model, const Parameters& parameters, const Tensor& x, double noise,
            FitResult& result);

}  // namespace fieldgrad
