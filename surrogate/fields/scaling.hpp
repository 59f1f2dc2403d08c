// Finds how fields scale with parameters, as a displacement does with load over modulus.
#pragma once

#include "surrogate/fields/sampler.hpp"

namespace fieldgrad::surrogate {

/// The solves that each parameter takes.
inline constexpr Index probes = 8;

/// Sets the model's powers, and which parameters its network sees. Where
/// a field follows no power exactly, the nearest still evens out the sizes of the samples.
void find_scaling(Sampler& sampler, double tolerance, Model& model);

/// Such as "load E^-1", with the exact powers alone. It is empty if there are none.
std::string describe_scaling(const Model& model, const Output& output);

}  // namespace fieldgrad::surrogate
