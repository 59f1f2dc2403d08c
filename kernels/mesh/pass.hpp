// One pass of an element kernel over the cells of one type. They come in compact *patches*. A
// traversal runs a patch's elements into a small buffer, and sums that for each of the patch's
// nodes. A second pass adds those partial sums. So every sum has a fixed order, and little of it
// touches main memory.
#pragma once

#include <cstdint>

#include "fieldgrad/kernels/device.hpp"
#include "kernels/mesh/element.hpp"

namespace fieldgrad {

FIELDGRAD_INLINE constexpr int patch_size(int corners) { return corners > 4 ? 64 : 128; }

struct Patches {
  int count;
  Index elements;
  const std::int32_t* corners;        ///< [corner][element]
  const std::int32_t* cell;           ///< Of each element, in the arrays on cells.
  const std::int32_t* first_partial;  ///< Of each patch, and one more.
  /// Each patch lists its buffer's places, corner * patch_size + element, partial sum by partial
  /// sum. `ends` says where each of those ends within its patch's list.
  const std::uint16_t *places, *ends;
};

/// Arrays of shape (row, node), and for the constants (constant, cell).
struct MeshArrays {
  const double *positions = nullptr, *values = nullptr, *constants = nullptr;
};

struct MeshPass {
  enum class Kind {
    forces,     ///< The energy's gradient for the values.
    gradients,  ///< The energy, and its gradients for the values and the positions.
    /// For each cell, with one constant at one and the others at zero: the energy, or the forces'
    /// work on `change.values` if that is given.
    by_constant
  };

  Kind kind;
  LawKind law;
  bool large;
  Index nodes, cells;
  Quadrature rule;
  MeshArrays at;
  /// If `changes`, the pass gives the change of its results along this. A null array is zero.
  bool changes = false;
  MeshArrays change{};
  int constant = 0;

  Patches patches{};
  double* partials = nullptr;  ///< [partial][row]
  double* energies = nullptr;  ///< For each patch, or `by_constant` for each cell.
};

template <class Cell, class Energy, class V, MeshPass::Kind Kind>
struct ElementKernel {
  static constexpr int axes = Cell::dimension, corners = Cell::corners,
                       components = Energy::components;
  static constexpr int size = patch_size(corners);
  static constexpr bool scatters = Kind != MeshPass::Kind::by_constant;
  static constexpr bool sums = Kind == MeshPass::Kind::gradients;
  /// Whether it is worth compiling for each width of vector.
  static constexpr bool tuned = scatters && std::is_same_v<V, double>;
  /// Whether it is a loop over points, which compilers do not vectorise across elements.
  static constexpr bool by_lanes = tuned && !Cell::simplex && !Energy::large;
  static constexpr int rows = sums ? components + axes : components;
  using Buffer = double[rows][corners * size];

  FIELDGRAD_INLINE static V read(const double* at, const double* change, Index i) {
    if constexpr (std::is_same_v<V, Dual>) return {at[i], change != nullptr ? change[i] : 0};
    return at[i];
  }

  template <class W>
  struct Inputs {
    W positions[axes][corners], values[components][corners], constants[Energy::constants];

    FIELDGRAD_INLINE W energy(Quadrature rule, W (&forces)[rows][corners]) const {
      return element_energy<Cell, Energy>(positions, values, constants, rule, forces);
    }
  };

  /// Calls put(entry, value) for each of an element's inputs.
  template <class W, class Put>
  FIELDGRAD_INLINE static void gather(const MeshPass& pass, Index element, Inputs<W>& in,
                                      const Put& put) {
    const Index cell = pass.patches.cell[element];
    FIELDGRAD_UNROLL
    for (int a = 0; a < corners; ++a) {
      const Index node = pass.patches.corners[a * pass.patches.elements + element];
      FIELDGRAD_UNROLL
      for (int d = 0; d < axes; ++d)
        put(in.positions[d][a],
            read(pass.at.positions, pass.change.positions, d * pass.nodes + node));
      FIELDGRAD_UNROLL
      for (int c = 0; c < components; ++c)
        put(in.values[c][a], read(pass.at.values, pass.change.values, c * pass.nodes + node));
    }
    FIELDGRAD_UNROLL
    for (int k = 0; k < Energy::constants; ++k)
      put(in.constants[k],
          scatters ? read(pass.at.constants, pass.change.constants, k * pass.cells + cell)
          : k == pass.constant ? 1
                               : 0);
  }

  /// Returns the element's energy.
  FIELDGRAD_INLINE static double run(const MeshPass& pass, Index element, int place,
                                     Buffer& buffer) {
    Inputs<V> in;
    V forces[rows][corners];
    gather(pass, element, in, [](V& entry, V value) { entry = value; });
    const double energy = result_of(in.energy(pass.rule, forces));

    double work = 0;
    FIELDGRAD_UNROLL
    for (int n = 0; n < rows * corners; ++n) {
      const int row = n / corners, a = n % corners;
      if (scatters) {
        buffer[row][a * size + place] = result_of(forces[row][a]);
      } else if (pass.change.values != nullptr) {
        work += result_of(forces[row][a]) *
                pass.change.values[row * pass.nodes +
                                   pass.patches.corners[a * pass.patches.elements + element]];
      }
    }
    if (!scatters)
      pass.energies[pass.patches.cell[element]] = pass.change.values != nullptr ? work : energy;
    return energy;
  }

  FIELDGRAD_INLINE static void sum_partial(const MeshPass& pass, Index patch, Index partial,
                                           const Buffer& buffer) {
    const Patches& patches = pass.patches;
    const std::uint16_t* places = patches.places + patch * corners * size;
    double totals[rows] = {};
    for (int n = partial == patches.first_partial[patch] ? 0 : patches.ends[partial - 1];
         n < patches.ends[partial]; ++n) {
      FIELDGRAD_UNROLL
      for (int row = 0; row < rows; ++row) totals[row] += buffer[row][places[n]];
    }
    FIELDGRAD_UNROLL
    for (int row = 0; row < rows; ++row) pass.partials[partial * rows + row] = totals[row];
  }
};

/// Calls launch<Kernel>() with the pass's kernel. V is Dual if it `changes`.
template <class Cell, class V, class Launch>
void visit_kernel(const MeshPass& pass, const Launch& launch) {
  using enum MeshPass::Kind;
  visit_energy<Cell::dimension>(pass.law, pass.large, [&]<class Energy>(Energy) {
    if (pass.kind == gradients)
      return launch.template operator()<ElementKernel<Cell, Energy, V, gradients>>();
    if constexpr (std::is_same_v<V, double>) {
      if (pass.kind == by_constant)
        return launch.template operator()<ElementKernel<Cell, Energy, V, by_constant>>();
    }
    // Linear forces are their own change.
    if constexpr (std::is_same_v<V, double> || Energy::large)
      launch.template operator()<ElementKernel<Cell, Energy, V, forces>>();
  });
}

/// Adds up each node's partial sums. The first `split` rows go to `first`, the rest to `second`.
struct SumPartials {
  const std::int32_t *starts, *of_nodes;
  const double* partials;
  int rows, split;
  Index nodes;
  double *first, *second;

  FIELDGRAD_INLINE void operator()(Index node) const {
    double totals[6] = {};
    for (int n = starts[node]; n < starts[node + 1]; ++n) {
      FIELDGRAD_UNROLL
      for (int row = 0; row < 6; ++row) {
        if (row < rows) totals[row] += partials[Index{of_nodes[n]} * rows + row];
      }
    }
    FIELDGRAD_UNROLL
    for (int row = 0; row < 6; ++row) {
      if (row < rows)
        (row < split ? first + row * nodes : second + (row - split) * nodes)[node] = totals[row];
    }
  }
};

// Both are defined and instantiated under instances/.
namespace cpu {
template <class Cell, class V>
void run_pass(const Device& device, const MeshPass& pass);
}  // namespace cpu

namespace cuda {
template <class Cell, class V>
void run_pass(const Device& device, const MeshPass& pass);
}  // namespace cuda

}  // namespace fieldgrad
