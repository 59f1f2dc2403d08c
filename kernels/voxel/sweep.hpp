// One pass of a cell kernel over a lattice: filters, the kernel, the transposed filters, and a
// finish (see finishes.hpp) for each node's force.
#pragma once

#include "kernels/voxel/element.hpp"
#include "kernels/voxel/medium.hpp"

namespace fieldgrad {

template <class Kernel, class Stored>
struct Sweep {
  Lattice lattice;
  Kernel kernel;
  CellConstants<typename Kernel::Real> constants;
  const Stored* inputs[Kernel::input_rows] = {};

  /// The kernel reads the components of `first`, and then as many of `second` if that is given.
  Sweep(const Lattice& where, const Kernel& what, CellConstants<typename Kernel::Real> material,
        const Stored* first, const Stored* second = nullptr)
      : lattice(where), kernel(what), constants(material) {
    const int each = second != nullptr ? Kernel::outputs : Kernel::input_rows;
    for (int c = 0; c < Kernel::inputs; ++c)
      inputs[c] = (c < each ? first : second) + c % each * where.nodes.count();
  }
};

/// Runs it on any device. `sum`, in device memory, may be null. It is defined and
/// instantiated under instances/.
template <class Kernel, class Stored, class Finish>
void sweep(const Device& device, const Sweep<Kernel, Stored>& work, const Finish& finish,
           double* sum);

namespace cuda {

template <class Kernel, class Stored, class Finish>
void sweep(const Device& device, const Sweep<Kernel, Stored>& work, const Finish& finish,
           double* sum);

}  // namespace cuda
}  // namespace fieldgrad
