// A problem on a box, with its materials, supports and loads separated.
#pragma once

#include <set>

#include "fieldgrad/hidenn/separated.hpp"
#include "hidenn/separated/sampling.hpp"
#include "kernels/voxel/laws.hpp"

namespace fieldgrad::separated {

inline constexpr double usual_tolerance = 1e-3;

/// The material's matrix is the sum over these of the field times the law.
struct Coefficient {
  /// At the stations.
  Sum field;
  /// Stress per engineering strain; in 2D with one more row, for stress zz. For heat, conductivity.
  MatrixXd law;
};

constexpr int stresses_of(LawKind law) {
  return law.strains() + (law.solid && law.dimension == 2 ? 1 : 0);
}

/// The exchange of one load with its surroundings.
struct Exchange {
  std::size_t load;
  int side;
  Operator matrix;
  Sum ambient;
};

/// Sides are numbered as twice their axis, plus 1 for the upper one.
struct System {
  /// Throws InputError. `nodes` has each axis's positions, or is empty for the grid's own.
  System(const Problem& problem, const SeparatedOptions& options,
         const std::vector<VectorXd>& nodes = {});
  System(const System&) = delete;
  System& operator=(const System&) = delete;

  int dimension() const { return law.dimension; }
  int axes() const { return static_cast<int>(lines.size()); }
  Index node_of(int side) const { return side % 2 == 0 ? 0 : lines[side / 2].size() - 1; }
  bool holds(int component, int side) const {
    return side < 2 * dimension() && fix_of[component].at(side) >= 0;
  }

  /// The Gauss points; for a side, only its own along its axis.
  std::vector<Stations> stations(int side = -1) const;
  /// For each axis, ones at its nodes.
  std::vector<VectorXd> ones() const;
  /// Where the grid has a point of a cell before any node moves.
  Station unmoved(int axis, Index cell, double local) const;
  /// Keeps the nodes at its jumps where they are. Throws InputError if nodes move and that cannot
  /// keep it as it is.
  void pin(const Quantity& quantity, const std::string& key);

  Setting setting;
  const SeparatedOptions& options;
  LawKind law;
  Accuracy accuracy;
  std::vector<Line> lines;
  /// For each axis of space, the nodes that may not move.
  std::vector<std::set<Index>> pinned;

  std::vector<Coefficient> material;
  /// At the stations: a product that the conductivity, or the shear modulus, is nowhere below.
  std::vector<VectorXd> softest;
  /// The second includes convection.
  Operator stiffness, whole;

  /// For each component and side, the first fix that holds it, or -1.
  std::vector<std::array<int, 6>> fix_of;
  /// It has the prescribed values, so the modes vanish where those are.
  Sum lift;

  /// The second includes what the surroundings give by convection.
  Sum applied, load;
  std::vector<Exchange> exchanges;
};

/// Refuses a name that is no side.
std::vector<int> sides_of(const Selection& selection, const std::string& key, const System& system);

/// The nodes of each axis at which the material changes abruptly.
std::vector<std::vector<Index>> find_interfaces(System& system);
void separate_materials(System& system);
void separate_loads(System& system);
/// The loads must have been separated.
void separate_supports(System& system);

/// It is 1 at the nodes of which that fix takes the reaction, and 0 at all other held ones.
Sum reaction_probe(const System& system, int fix, int component);

}  // namespace fieldgrad::separated
