// Rows of parameters at random.
#pragma once

#include "surrogate/fields/domain.hpp"

namespace fieldgrad::surrogate {

/// From -1 to 1 within the parameter's range. A wide positive range counts by its logarithm.
double feature_of(const FamilyParameter& parameter, double value);

/// Tests are uniform within the ranges. Edges are where a fit is at its worst: at the ranges' ends,
/// in the low decades of a wide one, and in smooth or even fields. Training has both kinds.
enum class Purpose { training, test, equations, scaling, edges };

/// Each purpose has random numbers of its own.
NdArray draw(const Domain& domain, Index rows, Purpose purpose, std::uint64_t seed);

}  // namespace fieldgrad::surrogate
