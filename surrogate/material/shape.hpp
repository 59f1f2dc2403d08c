// A tree's shape, and how it shares out the volume.
#pragma once

#include <optional>

#include "kernels/material/tree.hpp"
#include "surrogate/material/draws.hpp"

namespace fieldgrad::material {

/// After a step in each of its freedoms.
Laminate moved(const Tree& tree, Laminate laminate, const double* step);

/// Each laminate's share of the whole volume.
std::vector<double> shares_of(const Tree& tree);

/// Scales the leaves of each phase alike, so that the first phase has that share.
Tree with_fraction(Tree tree, double fraction);

/// The derivative of the first phase's share for each freedom.
std::vector<double> fraction_slopes(const Tree& tree);

/// Both phases in layers across an axis.
Tree layered_tree(int dimension, int axis, double fraction);

struct Habit {
  std::optional<int> void_phase{};
  /// Whether a laminate may be parallel.
  bool parallel = true;
};

/// A small one to grow from, in which each phase surrounds the other somewhere.
Tree seedling(int dimension, const Habit& habit, Draws& draws);

/// Nearly the same material, with `count` laminates: small branches are doubled, and thin layers of
/// a phase are added.
Tree grown(Tree tree, int count, const Habit& habit, Draws& draws);

/// With the larger part of laminate k in its place. Those after it keep their order.
Tree pruned(const Tree& tree, int k);

}  // namespace fieldgrad::material
