// Random pairs of phases, and what a microstructure makes of them.
#pragma once

#include <span>

#include "surrogate/material/model.hpp"

namespace fieldgrad::material {

struct Sample {
  Pair phases;
  Stiffness effective{};
};

/// It depends on nothing but its arguments. Neither phase's Spectrum is wider than `spread`.
Pair random_pair(const Scope& scope, std::uint64_t seed, std::uint64_t index,
                 double spread = widest_spread);

/// The problem with those phases in place of its materials' constants.
Problem with_phases(Problem problem, const Pair& phases);

/// Homogenises each sample's phases, and adds the notes that are new. Those from `first_unlocked`
/// on get their `unlocked_stiffness`.
void homogenize_samples(const Problem& problem, const Scope& scope, const Device& device,
                        const MaterialNetworkOptions& options, std::span<Sample> samples,
                        Index first_unlocked, std::vector<std::string>& notes);

}  // namespace fieldgrad::material
