#pragma once

#include <cstdint>

#include "kernels/array.hpp"
#include "kernels/voxel/laws.hpp"

namespace fieldgrad {

/// A cell's place in a table of materials.
using PhaseIndex = std::uint16_t;

/// The constants of a law in each cell, as kernels read them. A void cell has zeros.
template <class T>
struct CellConstants {
  const T* values = nullptr;  ///< [constant][cell], or [constant][phase]
  Index stride = 0;
  /// Anisotropic laws only: if not null, `values` is a table by phase.
  const PhaseIndex* phase = nullptr;
  /// Isotropic solids only: every cell has lambda = ratio mu, and only mu is stored.
  bool proportional = false;
  T ratio = 0;  ///< Zero unless `proportional`.

  FIELDGRAD_INLINE T at(Index cell, int constant) const {
    if (proportional && constant == 1) return ratio * values[cell];
    return values[constant * stride + (phase != nullptr ? phase[cell] : cell)];
  }

  template <int N>
  FIELDGRAD_INLINE void read(Index cell, T (&constants)[N]) const {
    FIELDGRAD_UNROLL
    for (int k = 0; k < N; ++k) constants[k] = at(cell, k);
  }
};

/// A lattice filled with material: all that a stiffness product needs.
template <class T>
struct Medium {
  Lattice lattice;
  LawKind law;
  Array<T> values;
  Array<PhaseIndex> phase;
  bool proportional = false;
  double ratio = 0;

  int stored_constants() const { return proportional ? 1 : law.constants(); }
  Index unknowns() const { return law.components() * lattice.nodes.count(); }

  CellConstants<T> constants() const {
    return {values.data(), values.size() / stored_constants(), phase.data(), proportional,
            static_cast<T>(proportional ? ratio : 0)};
  }
};

}  // namespace fieldgrad
