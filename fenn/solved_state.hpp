#pragma once

#include "fieldgrad/kernels/ndarray.hpp"
#include "kernels/voxel/cell_fields.hpp"
#include "model/body.hpp"

namespace fieldgrad {

/// One solved field on its device, with the materials that give it meaning.
struct SolvedState {
  SolvedState(Device on, const Body& body, const Lattice& lattice, MaterialArrays materials_there,
              Array<double> unknowns);

  Device device;
  LawKind law;
  bool large_deformation = false;
  std::vector<Group> groups;
  MaterialArrays materials;
  Array<double> u, rise, centres;
  /// It points into the arrays above.
  SolvedField field;

  NdArray on_nodes() const;
  NdArray on_cells(CellQuantity quantity) const;
  /// Each cell's label or else its material, as float64, and NaN where it is not solid.
  NdArray regions() const;
  /// One for each group.
  std::vector<GroupTotals> totals() const;
  double energy() const;
};

}  // namespace fieldgrad
