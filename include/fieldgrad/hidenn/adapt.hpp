// Moves a mesh's nodes to where they lower its error. See docs/meshes.md.
#pragma once

#include "fieldgrad/autodiff/sparse.hpp"
#include "fieldgrad/hidenn/solve.hpp"

namespace fieldgrad {

struct AdaptOptions {
  /// A budget. Spending it is no error.
  int iterations = 300;
  /// It ends once five steps gain less than this share of the squared error.
  double tolerance = 1e-3;
  /// The exact displacement or temperature, if it is known, as expressions.
  std::vector<Value> exact{};
  /// What is minimised in place of the potential energy. It takes the network and the positions.
  std::function<Var(MeshNetwork&, const Var&)> loss{};
  SolverOptions solver{};
  /// Called with the iteration and the loss. It may throw to stop the work.
  std::function<void(int, double)> progress{};
};

struct MeshFigures {
  double potential_energy = 0;
  /// Relative, in the energy norm: from the recovered gradient, and from the exact solution.
  double estimated_error = 0;
  std::optional<double> true_error;
  /// The least mean ratio: one for a regular element, and zero for a flat one.
  double worst_quality = 1;
};

struct Adapted {
  /// On the adapted mesh.
  MeshSolution solution;
  MeshFigures before, after;
  /// How many nodes can move at all.
  Index movable_nodes = 0;
  bool converged = false;
  /// The loss at the start, and after each iteration.
  std::vector<double> history;
};

/// No element is ever inverted, and the body, its groups and its materials keep their shapes.
/// Throws as `solve` does.
Adapted adapt(const Mesh& mesh, const Problem& problem, const Device& device = Device::automatic(),
              const AdaptOptions& options = {});

/// Makes its checks.
Outline check_adapt(const Mesh& mesh, const Problem& problem, const Device& device,
                    const AdaptOptions& options = {});

/// The motions that `adapt` allows, as a map from free numbers to the nodes' flat displacement, and
/// how many numbers it takes.
std::pair<SparseMap, Index> allowed_motions(const MeshNetwork& network);

}  // namespace fieldgrad
