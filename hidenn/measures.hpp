// How good a mesh is, on the host.
#pragma once

#include "hidenn/body.hpp"

namespace fieldgrad {

/// The first cell that the positions turn inside out, or -1. A hexahedron passes only if it is
/// proven sound throughout, unless that could not be proven of it at the start either.
Index find_inverted(const MeshBody& body, const Positions& positions);

/// |F|^2 / (D det F^(2 / D)): one for a map that keeps a shape, and more for any other.
double distortion(const Matrix3d& map, int dimension);

/// See MeshFigures.
double worst_quality(const MeshBody& body, const Positions& positions);

/// Squares of energy norms, for a solved state. The neo-Hookean law is taken at no strain.
struct ErrorNorms {
  ErrorNorms() = default;
  /// Against the gradient that averaging over each material's cells gives the nodes. In 1D a cell's
  /// is at least what its load implies.
  explicit ErrorNorms(const MeshState& state);
  /// Against an exact solution.
  ErrorNorms(const MeshState& state, const std::vector<Value>& exact);

  std::vector<double> of_cells;
  double error = 0;
  /// Of the state's own field, or of the exact one.
  double field = 0;
};

}  // namespace fieldgrad
