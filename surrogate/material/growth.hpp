// Finding a tree for some samples: fitting, pruning and growing it in turns.
#pragma once

#include "surrogate/material/samples.hpp"

namespace fieldgrad::material {

MaterialErrors errors_of(const Model& model, std::span<const Sample> samples);

struct Growth {
  /// The iterate that fits the validation samples best.
  Tree tree;
  std::vector<double> history{};
  std::string failure{};
};

/// `fraction` is the first phase's share of the volume. `parallel` is as in a Habit.
Growth grow_tree(const Device& host, const Scope& scope, double fraction, bool parallel,
                 std::span<const Sample> training, std::span<const Sample> validation,
                 const MaterialNetworkOptions& options);

}  // namespace fieldgrad::material
