#include "surrogate/material/shape.hpp"

#include <algorithm>
#include <functional>

namespace fieldgrad::material {
namespace {

// No part vanishes, so that every laminate stays invertible.
constexpr double thinnest = 1e-9;
// Laminates alone hardly let both phases bear every strain, as interlocking phases do.
constexpr double parallel_chance = 0.3;
// A tree grows by a thin layer with this chance, and otherwise by two shaken copies of a branch.
constexpr double layer_chance = 0.2, new_layer = 0.01, jitter = 0.2;
constexpr int largest_double = 16;

// For each part, the first phase's share of it.
std::vector<double> contents_of(const Tree& tree) {
  std::vector<double> contents{1, 0};
  for (const auto& [parts, fraction, normal] : tree.laminates)
    contents.push_back(fraction * contents[parts[0]] + (1 - fraction) * contents[parts[1]]);
  return contents;
}

// Each call adds laminates, and returns the part that it has made.
class Builder {
 public:
  Builder(int dimension, const Habit& habit, Draws& draws)
      : tree{dimension, {}}, habit_(habit), draws_(draws) {}

  // A layer of void would cut the material in two.
  int solid(int phase) const { return habit_.void_phase ? 1 - *habit_.void_phase : phase; }

  int join(int first, int second, double fraction, double parallel = parallel_chance) {
    Laminate laminate{{first, second}, fraction, {}};
    if (draws_.between(0, 1) >= parallel || !habit_.parallel)
      draws_.direction(laminate.normal, tree.dimension);
    return add(laminate);
  }

  // Moves each freedom by up to `noise`, and puts what `replacement` makes in place of one part.
  int copy(const Tree& from, int part, double noise, int replaced = -1,
           const std::function<int()>& replacement = {}) {
    if (part == replaced) return replacement();
    if (part < phase_count) return part;
    Laminate laminate = from.laminates[part - phase_count];
    for (int& own : laminate.parts) own = copy(from, own, noise, replaced, replacement);
    if (noise == 0) return add(laminate);
    const std::array step{draws_.between(-noise, noise), draws_.between(-noise, noise),
                          draws_.between(-noise, noise)};
    return add(moved(tree, laminate, step.data()));
  }

  Tree tree;

 private:
  int add(const Laminate& laminate) {
    if (laminate.parts[0] == laminate.parts[1]) return laminate.parts[0];
    tree.laminates.push_back(laminate);
    return phase_count + tree.size() - 1;
  }

  Habit habit_;
  Draws& draws_;
};

}  // namespace

Laminate moved(const Tree& tree, Laminate laminate, const double* step) {
  const double odds = std::exp(step[0]) * laminate.fraction;
  laminate.fraction = odds / (odds + 1 - laminate.fraction);
  if (laminate.is_parallel()) return laminate;
  const auto tangents = tangents_of(laminate, tree.dimension);
  for (int t = 1; t < tree.dimension; ++t) {
    for (int d = 0; d < 3; ++d) laminate.normal[d] += step[t] * tangents.at(t - 1).at(d);
  }
  const double length = std::hypot(laminate.normal[0], laminate.normal[1], laminate.normal[2]);
  for (double& entry : laminate.normal) entry /= length;
  return laminate;
}

std::vector<double> shares_of(const Tree& tree) {
  std::vector<double> shares(phase_count + tree.size(), 1);
  for (int k = tree.size() - 1; k >= 0; --k) {
    const Laminate& own = tree.laminates[k];
    shares[own.parts[0]] = shares[phase_count + k] * own.fraction;
    shares[own.parts[1]] = shares[phase_count + k] * (1 - own.fraction);
  }
  return {shares.begin() + phase_count, shares.end()};
}

Tree with_fraction(Tree tree, double fraction) {
  const double now = contents_of(tree).back();
  std::vector<double> growth{fraction / now, (1 - fraction) / (1 - now)};
  for (Laminate& own : tree.laminates) {
    const double first = own.fraction * growth[own.parts[0]];
    growth.push_back(first + (1 - own.fraction) * growth[own.parts[1]]);
    own.fraction = std::clamp(first / growth.back(), thinnest, 1 - thinnest);
  }
  return tree;
}

std::vector<double> fraction_slopes(const Tree& tree) {
  const std::vector<double> contents = contents_of(tree);
  const std::vector<double> shares = shares_of(tree);
  std::vector<double> slopes;
  for (int k = 0; k < tree.size(); ++k) {
    const auto& [parts, fraction, normal] = tree.laminates[k];
    slopes.push_back(shares[k] * fraction * (1 - fraction) *
                     (contents[parts[0]] - contents[parts[1]]));
    slopes.resize(slopes.size() + tree.freedoms(tree.laminates[k]) - 1);
  }
  return slopes;
}

Tree layered_tree(int dimension, int axis, double fraction) {
  Tree tree{dimension, {{{0, 1}, fraction, {}}}};
  tree.laminates[0].normal[axis] = 1;
  return tree;
}

Tree seedling(int dimension, const Habit& habit, Draws& draws) {
  Builder builder(dimension, habit, draws);
  const auto coated = [&](int part, int phase, double thickness) {
    for (int layer = 0; layer < dimension; ++layer)
      part = builder.join(part, builder.solid(phase), 1 - thickness * draws.between(0.5, 1.5), 0);
    return part;
  };
  const auto both_ways = [&] {
    const int first = coated(1 - builder.solid(0), 0, 0.2);
    return builder.join(first, coated(1 - builder.solid(1), 1, 0.2), 0.5, 0.5);
  };
  const int first = coated(both_ways(), 0, 0.1);
  builder.join(first, coated(both_ways(), 1, 0.1), 0.5, 1);
  return builder.tree;
}

Tree grown(Tree tree, int count, const Habit& habit, Draws& draws) {
  while (tree.size() < count) {
    std::vector<int> sizes(phase_count);
    for (const Laminate& own : tree.laminates)
      sizes.push_back(1 + sizes[own.parts[0]] + sizes[own.parts[1]]);
    const int k = static_cast<int>(draws.between(0, tree.size())) % tree.size();
    const int chosen = phase_count + k, size = sizes[chosen];
    const bool doubles = draws.between(0, 1) >= layer_chance;
    if (doubles &&
        (size > largest_double || tree.size() + size >= count || draws.between(0, size) > 1))
      continue;
    Builder builder(tree.dimension, habit, draws);
    builder.copy(tree, tree.size() + 1, 0, chosen, [&] {
      const int first = builder.copy(tree, chosen, doubles ? jitter : 0);
      if (doubles) return builder.join(first, builder.copy(tree, chosen, jitter), 0.5);
      return builder.join(first, builder.solid(draws.between(0, 1) < 0.5), 1 - new_layer);
    });
    tree = std::move(builder.tree);
  }
  return tree;
}

Tree pruned(const Tree& tree, int k) {
  Draws unused(0, 0);
  Builder builder(tree.dimension, {}, unused);
  const Laminate& own = tree.laminates[k];
  builder.copy(tree, tree.size() + 1, 0, phase_count + k,
               [&] { return builder.copy(tree, own.parts[own.fraction < 0.5], 0); });
  return builder.tree;
}

}  // namespace fieldgrad::material
