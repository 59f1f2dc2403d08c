// A step minimises a convex energy over the laminates' jumps and the free mean strains. Newton's
// system has the tree's own structure: one pass up eliminates each jump, and one pass down finds
// it, so an iteration's work is linear in the leaves.
#include "surrogate/material/point.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "surrogate/material/plasticity.hpp"
#include "surrogate/material/shape.hpp"

namespace fieldgrad::material {
namespace {

constexpr int most_iterations = 60, most_trials = 40;
// The root of the energy that Newton's step would release, over that of the stresses' work.
constexpr double tolerance = 1e-10;
// Without hardening a tangent is singular, so Newton's has this share of the elastic one as well.
constexpr double stiffening = 1e-9;

template <int D>
class TreePoint final : public Point {
 public:
  TreePoint(const Scope& scope, const Tree& tree, const PhasePair& phases)
      : laminates_(tree.laminates) {
    const Pair pair = pair_of(scope, phases);
    for (int p = 0; p < phase_count; ++p) {
      std::copy_n(pair.at(p).entries.begin(), triangle(size), elastic_[p].entries);
      if (const auto& plasticity = phases.plasticity.at(p))
        laws_[p].emplace(phases.materials.at(p), *plasticity, scope.plane);
    }
    // Here each leaf is a part of its own, and they come after the laminates.
    const int count = tree.size();
    const std::vector<double> shares = shares_of(tree);
    for (int k = 0; k < count; ++k) {
      Laminate& own = laminates_[k];
      for (int side = 0; side < 2; ++side) {
        int& part = own.parts[side];
        const bool is_leaf = part < phase_count;
        if (is_leaf)
          leaves_.push_back({part, shares[k] * (side == 0 ? own.fraction : 1 - own.fraction)});
        part = is_leaf ? count + static_cast<int>(leaves_.size()) - 1 : part - phase_count;
      }
    }
    nodes_.resize(count);
    parts_.resize(count + leaves_.size());
  }

  bool step(const Aim& aim) override {
    aim_ = aim;
    reached_ = strain;
    for (Leaf& leaf : leaves_) std::ranges::copy(leaf.settled, leaf.strain);
    respond(0);
    for (int n = 0; n < most_iterations; ++n, ++iterations) {
      eliminate();
      distribute();
      // The first step meets the prescribed strains, and the others keep them.
      const auto [released, stored] = energies();
      if (!std::isfinite(released + stored)) return false;
      const bool last = n > 0 && released <= tolerance * tolerance * std::max(stored, most_stored_);
      const double length = n == 0 || last ? (respond(1), 1) : search(released);
      for (int m = 0; m < size; ++m) reached_.at(m) += length * root().change[m];
      for (std::size_t i = 0; i < leaves_.size(); ++i) {
        for (int m = 0; m < size; ++m) leaves_[i].strain[m] += length * part_of(i).change[m];
      }
      if (!last) continue;
      most_stored_ = std::max(most_stored_, stored);
      settle();
      return true;
    }
    return false;
  }

 private:
  static constexpr int size = triangle(D);
  using Tangent = Symmetric<D, double>;

  // A change of its strain is taken to give it the stress `stress + tangent change`.
  struct Part {
    Tangent tangent;
    double stress[size], change[size];
  };
  struct Node : Condensed<D, double> {
    // What balances the tractions at no change of the mean strain.
    double jump[D];
  };
  struct Leaf {
    int phase;
    double share;
    double settled[size] = {}, strain[size] = {};
    PlasticState before{}, after{};
  };

  Part& root() { return parts_[nodes_.size() - 1]; }
  Part& part_of(std::size_t leaf) { return parts_[nodes_.size() + leaf]; }

  static double dot(const double (&a)[size], const double (&b)[size]) {
    return std::inner_product(a, a + size, b, 0.0);
  }

  // Evaluates the leaves that far along Newton's step, and returns the energy's slope there.
  double respond(double length) {
    double slope = 0;
    for (std::size_t i = 0; i < leaves_.size(); ++i) {
      Leaf& leaf = leaves_[i];
      Part& part = part_of(i);
      const Tangent& elastic = elastic_[leaf.phase];
      double at[size];
      for (int m = 0; m < size; ++m)
        at[m] = leaf.strain[m] + (length > 0 ? length * part.change[m] : 0);
      if (const auto& law = laws_[leaf.phase]) {
        leaf.after = law->respond(leaf.before, at, part.stress, part.tangent);
        for (int e = 0; e < triangle(size); ++e)
          part.tangent.entries[e] += stiffening * elastic.entries[e];
      } else {
        part.tangent = elastic;
        apply(elastic, at, part.stress);
      }
      slope += leaf.share * dot(part.stress, part.change);
    }
    for (int m = 0; m < size; ++m)
      slope -= aim_.is_stress.at(m) ? aim_.values.at(m) * root().change[m] : 0;
    return slope;
  }

  // The slope rises from -released. It takes the whole step unless that goes well past the least
  // energy, which it then brackets.
  double search(double released) {
    double length = 1, low = 0, high = 1;
    for (int n = 0; n < most_trials; ++n) {
      const double slope = respond(length);
      if (slope <= 0.5 * released && (n == 0 || slope >= -0.5 * released)) return length;
      if (n == 0 && released <= tolerance * most_stored_) return length;
      (slope < 0 ? low : high) = length;
      length = low > 0 ? (low + high) / 2 : high / 4;
    }
    respond(length);
    return length;
  }

  void eliminate() {
    for (std::size_t k = 0; k < nodes_.size(); ++k) {
      const Laminate& laminate = laminates_[k];
      const Part &first = parts_[laminate.parts[0]], &second = parts_[laminate.parts[1]];
      const double c1 = laminate.fraction, c2 = 1 - c1;
      Node& node = nodes_[k];
      node.set(laminate, first.tangent, second.tangent);
      double gap[D];
      traction(laminate.normal, [&](int m) { return second.stress[m] - first.stress[m]; }, gap);
      node.close(gap, node.jump);
      parts_[k].tangent = node.stiffness;
      for (int m = 0; m < size; ++m) {
        parts_[k].stress[m] = c1 * first.stress[m] + c2 * second.stress[m] -
                              c1 * c2 * std::inner_product(gap, gap + D, node.jumps[m], 0.0);
      }
    }
  }

  void distribute() {
    // Gauss-Jordan elimination. A prescribed strain's row says just that.
    double rows[size][size + 1];
    for (int m = 0; m < size; ++m) {
      const bool free = aim_.is_stress.at(m);
      for (int n = 0; n < size; ++n) rows[m][n] = free ? root().tangent(m, n) : m == n;
      rows[m][size] = aim_.values.at(m) - (free ? root().stress[m] : reached_.at(m));
    }
    for (int m = 0; m < size; ++m) {
      for (int other = 0; other < size; ++other) {
        const double factor = other == m ? 0 : rows[other][m] / rows[m][m];
        for (int n = m; n <= size; ++n) rows[other][n] -= factor * rows[m][n];
      }
    }
    for (int m = 0; m < size; ++m) root().change[m] = rows[m][size] / rows[m][m];
    for (std::size_t k = nodes_.size(); k-- > 0;) {
      const Laminate& laminate = laminates_[k];
      nodes_[k].split(laminate, parts_[k].change, nodes_[k].jump, parts_[laminate.parts[0]].change,
                      parts_[laminate.parts[1]].change);
    }
  }

  // Twice what Newton's step releases, and the work of the leaves' stresses as a scale for that.
  std::array<double, 2> energies() {
    double released = 0, stored = 0;
    for (std::size_t i = 0; i < leaves_.size(); ++i) {
      const Leaf& leaf = leaves_[i];
      const Part& part = part_of(i);
      double response[size];
      apply(part.tangent, part.change, response);
      released += leaf.share * dot(response, part.change);
      stored += leaf.share * std::abs(dot(part.stress, leaf.strain));
    }
    return {released, stored};
  }

  void settle() {
    strain = reached_;
    stress = {};
    std::array<double, phase_count> sums{}, shares{};
    for (std::size_t i = 0; i < leaves_.size(); ++i) {
      Leaf& leaf = leaves_[i];
      std::ranges::copy(leaf.strain, leaf.settled);
      leaf.before = leaf.after;
      for (int m = 0; m < size; ++m) stress.at(m) += leaf.share * part_of(i).stress[m];
      sums.at(leaf.phase) += leaf.share * leaf.after.equivalent;
      shares.at(leaf.phase) += leaf.share;
    }
    for (int p = 0; p < phase_count; ++p)
      plastic_strain.at(p) = sums.at(p) > 0 ? sums.at(p) / shares.at(p) : 0;
  }

  std::vector<Laminate> laminates_;
  Tangent elastic_[phase_count];
  std::optional<VonMises> laws_[phase_count];
  std::vector<Node> nodes_;
  std::vector<Leaf> leaves_;
  std::vector<Part> parts_;
  Aim aim_;
  Components reached_{};
  double most_stored_ = 0;
};

}  // namespace

std::unique_ptr<Point> Point::of(const Model& model, const PhasePair& phases) {
  const bool plastic = model.plastic_tree && (phases.plasticity[0] || phases.plasticity[1]);
  const Tree& tree = plastic ? *model.plastic_tree : model.tree;
  if (tree.dimension == 2) return std::make_unique<TreePoint<2>>(model.scope, tree, phases);
  return std::make_unique<TreePoint<3>>(model.scope, tree, phases);
}

}  // namespace fieldgrad::material
