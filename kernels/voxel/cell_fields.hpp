// Writes out and sums up a solution's fields, for kernels/loops.hpp.
#pragma once

#include "kernels/voxel/cell_state.hpp"
#include "kernels/workers.hpp"

namespace fieldgrad {

enum class CellQuantity {
  strain,
  stress,
  principal_strain,
  principal_stress,
  von_mises,
  energy,
  value
};

FIELDGRAD_INLINE constexpr int entries_of(CellQuantity quantity, int dimension, int components) {
  if (quantity == CellQuantity::von_mises || quantity == CellQuantity::energy ||
      quantity == CellQuantity::value)
    return 1;
  const bool whole = quantity == CellQuantity::strain || quantity == CellQuantity::stress;
  return whole && components > 1 ? triangle(dimension) : dimension;
}

/// Of the first component, at a cell's centre.
FIELDGRAD_INLINE double value_at(const SolvedField& field, int x, int y, int z) {
  const Lattice& lattice = field.lattice;
  double sum = 0;
  for (int corner = 0; corner < lattice.corners(); ++corner)
    sum += field.u[lattice.node_at(x, y, z, corner)];
  return sum / lattice.corners() + field.uniform_part(0, x + 0.5, y + 0.5, z + 0.5);
}

/// Any quantity but the value.
template <int D, int C>
FIELDGRAD_INLINE void write_quantity(const CellState& state, CellQuantity quantity, double* to) {
  if (quantity == CellQuantity::energy || quantity == CellQuantity::von_mises) {
    to[0] = quantity == CellQuantity::energy ? state.energy : von_mises<D, C>(state);
    return;
  }
  const bool of_strain =
      quantity == CellQuantity::strain || quantity == CellQuantity::principal_strain;
  double tensor[6];
  FIELDGRAD_UNROLL
  for (int n = 0; n < 6; ++n) tensor[n] = of_strain ? state.strain[n] : state.stress[n];
  if (quantity == CellQuantity::strain || quantity == CellQuantity::stress) {
    constexpr int whole = entries_of(CellQuantity::stress, D, C);
    FIELDGRAD_UNROLL
    for (int n = 0; n < whole; ++n) to[n] = tensor[n];
  } else {
    principal_values<D>(tensor, to);
  }
}

/// Writes a quantity as [z][y][x][entry], with NaN in void cells.
template <class State>
struct WriteCells {
  static constexpr Index cpu_block = 1024;
  SolvedField field;
  CellQuantity quantity;
  double* out;

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    constexpr int axes = State::dimension;
    const Index cell = field.lattice.cells.at(x, y, z);
    const int entries = entries_of(quantity, axes, State::components);
    double* to = out + cell * entries;
    const PhaseRow& row = field.materials.row(cell);
    if (!row.solid) {
      for (int n = 0; n < entries; ++n) to[n] = NAN;
      return;
    }
    if (quantity == CellQuantity::value) {
      to[0] = value_at(field, x, y, z);
      return;
    }
    write_quantity<axes, State::components>(quantity == CellQuantity::energy
                                                ? State::template at<true>(field, row, x, y, z)
                                                : State::template at<false>(field, row, x, y, z),
                                            quantity, to);
  }
};

/// Sums over the solid cells of one group.
struct GroupTotals {
  double cells, energy, von_mises, peak_von_mises, value;
  double strain[6], stress[6];

  FIELDGRAD_INLINE void add(const GroupTotals& more) {
    cells += more.cells;
    energy += more.energy;
    von_mises += more.von_mises;
    peak_von_mises = larger(peak_von_mises, more.peak_von_mises);
    value += more.value;
    FIELDGRAD_UNROLL
    for (int n = 0; n < 6; ++n) {
      strain[n] += more.strain[n];
      stress[n] += more.stress[n];
    }
  }
};

/// Each worker adds its cells into its own totals, [worker][group].
template <class State>
struct TallyGroups {
  static constexpr Index cpu_block = 1;
  SolvedField field;
  Workers workers;
  int groups;
  GroupTotals* totals;

  FIELDGRAD_INLINE void operator()(Index worker) const {
    const Extents cells = field.lattice.cells;
    const Index end = workers.end(worker);
    int x = cells.x, y = 0, z = 0;
    for (Index cell = workers.first(worker); cell < end; cell += workers.stride) {
      if (workers.stride > 1 || ++x >= cells.x) {
        x = static_cast<int>(cell % cells.x);
        y = static_cast<int>(cell / cells.x % cells.y);
        z = static_cast<int>(cell / cells.plane());
      }
      const PhaseRow& row = field.materials.row(cell);
      if (!row.solid) continue;
      const CellState state = State::template at<true>(field, row, x, y, z);
      const double size = von_mises<State::dimension, State::components>(state);
      GroupTotals one{
          1, state.energy, size, size, State::components == 1 ? value_at(field, x, y, z) : 0, {},
          {}};
      FIELDGRAD_UNROLL
      for (int k = 0; k < 6; ++k) {
        one.strain[k] = state.strain[k];
        one.stress[k] = state.stress[k];
      }
      totals[worker * groups + row.group].add(one);
    }
  }
};

/// Writes the field as [z][y][x][component], on all corners of the cells
/// even if the lattice is periodic, with NaN where no material touches.
struct WriteNodes {
  static constexpr Index cpu_block = 2048;
  SolvedField field;
  int components;
  double* out;

  FIELDGRAD_INLINE Extents extents() const {
    const Extents cells = field.lattice.cells;
    return {cells.x + 1, cells.y + 1, field.lattice.dimension == 3 ? cells.z + 1 : 1};
  }

  FIELDGRAD_INLINE void operator()(int x, int y, int z) const {
    const Lattice& lattice = field.lattice;
    bool touches = false;
    for (int corner = 0; corner < lattice.corners() && !touches; ++corner) {
      const int i = x - (corner & 1), j = y - (corner >> 1 & 1), k = z - (corner >> 2);
      touches = i >= 0 && j >= 0 && k >= 0 && i < lattice.cells.x && j < lattice.cells.y &&
                k < lattice.cells.z && field.materials.row(lattice.cells.at(i, j, k)).solid;
    }
    FIELDGRAD_UNROLL
    for (int c = 0; c < 3; ++c) {
      if (c >= components) break;
      out[extents().at(x, y, z) * components + c] =
          touches ? field.u[c * lattice.nodes.count() + lattice.node_at(x, y, z, 0)] +
                        field.uniform_part(c, x, y, z)
                  : NAN;
    }
  }
};

}  // namespace fieldgrad
