#pragma once

#include <span>

#include "fieldgrad/surrogate/material.hpp"
#include "surrogate/material/stiffness.hpp"

namespace fieldgrad::material {

/// No phase of a sample has a wider Spectrum, and so none may in a prediction.
inline constexpr double widest_spread = 100;

/// What a network was trained for.
struct Scope {
  int dimension = 3;
  /// In 2D.
  std::optional<Plane> plane{};
  /// The phase that is void, if any.
  std::optional<int> void_phase{};
  std::array<double, 2> contrast{1, 1};
};

struct Model {
  Scope scope;
  Tree tree;
  /// Voxels lock where a phase keeps its volume, as in plastic flow, and `tree` learns that. So
  /// paths with plasticity take this one, which is fitted to `unlocked_stiffness`.
  std::optional<Tree> plastic_tree{};
};

/// As MaterialNetwork gives them.
NdArray parts_of(const Tree& tree);
NdArray weights_of(const Tree& tree);

/// From those, with normals of any length. Returns false if a value
/// is impossible.
bool set_weights(Tree& tree, std::span<const double> weights);

/// A problem with only those materials, for Stiffness::of.
Problem problem_of(const Scope& scope, std::vector<Material> materials, Sources sources = {});

/// Throws InputError unless the network can answer for those phases.
Pair pair_of(const Scope& scope, const PhasePair& phases);

/// The second phase's mean stiffness over the first's. With a void it is one.
double contrast_of(const Scope& scope, const Pair& pair);

Stiffness stiffness_of(const Tree& tree, const Pair& pair);

}  // namespace fieldgrad::material
