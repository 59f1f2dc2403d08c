// What steers and limits the motion of a mesh's nodes. All of it works at the corners of boxes, and
// on simplices as a whole.
#pragma once

#include "fieldgrad/solvers/optimisers.hpp"
#include "hidenn/mobility.hpp"

namespace fieldgrad {

/// The sum over the cells of their distortion from their first shapes, less one. It grows without
/// bound as a cell flattens.
Var distortion_barrier(const Topology& topology, const Var& positions);

/// Gauss's rule takes a strongly tapered box for softer than it is, and nodes would seek that out.
/// This sums the squares of the boxes' tapers, past a Jacobian that varies threefold or as at
/// first.
Var taper_penalty(const Topology& topology, const Var& positions);

/// The length of a step along a displacement for which no cell can invert: the displacement's
/// gradient stays below one half.
double safe_length(const Topology& topology, const Positions& positions,
                   const Positions& displacement);

/// The inverse of a Laplacian on the allowed motions, in which each cell is as stiff as its error.
/// That is close to the energy's Hessian for the positions.
std::function<Tensor(const Tensor&)> error_laplacian(const Topology& topology,
                                                     const Mobility& mobility,
                                                     const Positions& positions,
                                                     const std::vector<double>& errors);

/// For a mesh in 1D: the nodes between each two pinned ones, placed so that all cells have the same
/// error.
Positions equidistributed(const Topology& topology, const Mobility& mobility,
                          const Positions& positions, const std::vector<double>& errors);

}  // namespace fieldgrad
