#include "surrogate/material/growth.hpp"

#include <fmt/format.h>

#include "surrogate/material/descent.hpp"
#include "surrogate/material/shape.hpp"

namespace fieldgrad::material {
namespace {

constexpr int stage_steps = 20;
constexpr double growth_rate = 1.4;
// A tree of full size is given further stages while each gains this share of the validation's loss.
constexpr double worthwhile_gain = 0.05;
// Pruning may raise the loss by this share in all.
constexpr double pruning_cost = 0.2;
// The samples take the streams from zero.
constexpr std::uint64_t shape_stream = std::uint64_t{1} << 32U;

class Grower {
 public:
  Grower(const Device& host, const Scope& scope, double fraction, bool parallel,
         std::span<const Sample> training, std::span<const Sample> validation,
         const MaterialNetworkOptions& options)
      : host_(host),
        scope_(scope),
        fraction_(fraction),
        habit_{scope.void_phase, parallel},
        options_(options),
        validation_samples_(validation),
        training_(training),
        validation_(validation) {}

  Growth run() {
    // The only laminates that voxels hold exactly.
    result_.tree = layered_tree(scope_.dimension, 0, fraction_);
    for (int axis = 0; axis < scope_.dimension; ++axis)
      consider(layered_tree(scope_.dimension, axis, fraction_));
    try {
      if (error() > std::min(options_.tolerance, 10 * options_.solver.tolerance)) grow();
    } catch (const ConvergenceError& error) {
      result_.failure = fmt::format("the training diverged in iteration {}: {}",
                                    result_.history.size() + 1, error.what());
    }
    return result_;
  }

 private:
  void grow() {
    const int most = (1 << options_.depth) - 1;
    Draws draws(options_.seed, shape_stream);
    Tree tree = seedling(scope_.dimension, habit_, draws);
    if (tree.size() > most) tree = result_.tree;
    for (double size = tree.size(); has_steps();
         size = std::min<double>(most, growth_rate * size)) {
      const double before = best_;
      tree = fitted(grown(std::move(tree), static_cast<int>(size), habit_, draws));
      if (error() <= options_.tolerance) return;
      if (size == most && best_ > (1 - worthwhile_gain) * before) return;
      tree = without_idle_parts(std::move(tree));
    }
  }

  bool has_steps() const { return std::ssize(result_.history) < options_.iterations; }

  double error() const {
    return errors_of({scope_, result_.tree}, validation_samples_).mean_worst_strain;
  }

  void consider(const Tree& tree) {
    const double loss = validation_.misfit(host_, tree).loss;
    if (!(loss < best_)) return;
    best_ = loss;
    result_.tree = tree;
  }

  Tree fitted(Tree start) {
    Descent descent(host_, training_, fraction_, std::move(start));
    for (int n = 0; n < stage_steps && has_steps(); ++n) {
      const bool moved = descent.step();
      consider(descent.tree());
      result_.history.push_back(descent.loss());
      if (options_.progress)
        options_.progress(static_cast<int>(result_.history.size()), descent.loss());
      if (!moved) break;
    }
    return descent.tree();
  }

  // A thin layer may be a crack that matters, so each cut is tried.
  Tree without_idle_parts(Tree tree) const {
    double loss = training_.misfit(host_, tree).loss;
    const double allowed = pruning_cost * loss / tree.size();
    for (int after = 1; after < tree.size(); ++after) {
      Tree trial = pruned(tree, tree.size() - 1 - after);
      if (trial.size() == 0) continue;
      const double reached = training_.misfit(host_, with_fraction(trial, fraction_)).loss;
      if (!(reached <= loss + allowed)) continue;
      loss = reached;
      tree = std::move(trial);
    }
    return tree;
  }

  const Device& host_;
  const Scope& scope_;
  double fraction_;
  Habit habit_;
  const MaterialNetworkOptions& options_;
  std::span<const Sample> validation_samples_;
  Targets training_, validation_;
  Growth result_;
  double best_ = INFINITY;
};

}  // namespace

MaterialErrors errors_of(const Model& model, std::span<const Sample> samples) {
  MaterialErrors errors;
  for (const auto& [phases, effective] : samples) {
    const auto [norm, worst_strain] = errors_of(stiffness_of(model.tree, phases), effective);
    errors.norm.push_back(norm);
    errors.worst_strain.push_back(worst_strain);
    errors.contrast.push_back(contrast_of(model.scope, phases));
    errors.mean_norm += norm / static_cast<double>(samples.size());
    errors.mean_worst_strain += worst_strain / static_cast<double>(samples.size());
  }
  return errors;
}

Growth grow_tree(const Device& host, const Scope& scope, double fraction, bool parallel,
                 std::span<const Sample> training, std::span<const Sample> validation,
                 const MaterialNetworkOptions& options) {
  return Grower(host, scope, fraction, parallel, training, validation, options).run();
}

}  // namespace fieldgrad::material
