#pragma once

#include <vector>

#include "model/slots.hpp"
#include "model/surface_integrals.hpp"

namespace fieldgrad {

/// Values at some unknowns, which are listed in rising order.
struct SparseVector {
  std::vector<Index> unknowns;
  std::vector<double> values;

  /// Adds `scale` times values at rising `places`, shifted by `offset`.
  void add(const std::vector<Index>& places, const std::vector<double>& more, Index offset = 0,
           double scale = 1);
  double sum() const;
};

/// Forces or heat on nodes: the sum of a few on surfaces and, perhaps, one on every node.
struct NodalLoads {
  SparseVector sparse;
  Array<double> dense;  ///< On the host. May be empty.

  bool empty() const { return sparse.unknowns.empty() && dense.empty(); }
  /// Moves the sparse loads into the dense ones.
  void make_dense(const Device& host, Index unknowns);
};

/// Heat leaves by convection at the rate matrix T - ambient.
struct Convected {
  int load;  ///< Its place among the problem's loads.
  SparseRows matrix;
  SparseVector row_sums, ambient;
};

/// Throws InputError for a load that is empty, or not of this physics.
void check_load_keys(const Problem& problem, int dimension, bool has_groups = false);

std::vector<Convected> resolve_convection(const Problem& problem, const Body& body);

/// All loads but convection, integrated against the shape functions.
NodalLoads resolve_loads(const Problem& problem, const Body& body);

/// The matrix from a surface load's value in each cell to the nodal loads.
std::vector<CellShare> surface_load_by_cell(const Problem& problem, const Slot& slot,
                                            const Body& body);

}  // namespace fieldgrad
