#include "kernels/voxel/derivatives.hpp"

#include "kernels/loops.hpp"
#include "kernels/voxel/finishes.hpp"
#include "kernels/voxel/sweep.hpp"

namespace fieldgrad {
namespace {

template <class Kernel>
void run_work(const Device& device, const Lattice& lattice, int constant, double ratio,
              const NodeField& in, const NodeField& weights, const double* solid, double* out) {
  CellWork<Kernel> work{{lattice, 0, 1}, Kernel(lattice), {}, in, weights, solid, out};
  if constexpr (Kernel::constants > 1) work.constants[1] = ratio;
  work.constants[constant] = 1;
  const int unwrapped = lattice.nodes.x - 1;
  for (const int count : {unwrapped, lattice.cells.x - unwrapped}) {
    if (count > 0) for_each(device, Extents{count, lattice.cells.y, lattice.cells.z}, work);
    work.range = {lattice, unwrapped, -unwrapped};
  }
}

}  // namespace

void stiffness_work(const Device& device, const Medium<double>& medium, bool large, int constant,
                    const NodeField& u, const NodeField& weights, double* out) {
  const auto run = [&]<class Kernel>() {
    run_work<Kernel>(device, medium.lattice, constant, medium.constants().ratio, u, weights,
                     medium.values.data(), out);
  };
  if (large) {
    visit_dimension(medium.lattice.dimension,
                    [&]<int D>() { run.template operator()<NeoHookean<D, double, false>>(); });
  } else {
    visit_law(medium.law,
              [&]<class Law>(Law) { run.template operator()<Stiffness<Law, double>>(); });
  }
}

void thermal_work(const Device& device, const Lattice& lattice, int component, const double* rise,
                  const NodeField& weights, double* out) {
  visit_dimension(lattice.dimension, [&]<int D>() {
    run_work<ThermalLoad<D>>(device, lattice, component, 0, {rise}, weights, nullptr, out);
  });
}

void thermal_load_transposed(const Device& device, const Lattice& lattice, const double* stress,
                             const double* weights, double* out) {
  visit_dimension(lattice.dimension, [&]<int D>() {
    const Sweep work(lattice, ThermalLoadTransposed<D>(lattice), {stress, lattice.cells.count()},
                     weights);
    sweep(device, work, Store<1, double>{out}, nullptr);
  });
}

void exact_tangent_product(const Device& device, const Medium<double>& medium, const double* u,
                           const double* p, double* out, double* curvature) {
  visit_dimension(medium.lattice.dimension, [&]<int D>() {
    const NeoHookean<D, double, true> kernel(medium.lattice);
    sweep(device, Sweep(medium.lattice, kernel, medium.constants(), p, u),
          Product<D, double>{p, out}, curvature);
  });
}

void filter_corners(const Device& device, const Lattice& lattice, int axis, bool transposed,
                    const double* in, double* out) {
  visit_dimension(lattice.dimension, [&]<int D>() {
    FilterCorners<D> op{lattice, {}, in, out};
    for (int m = 0; m < lattice.corners(); ++m) {
      op.weight[m] =
          (axis < 0 ? 1 : (m >> axis & 1 ? 2 : -2) / lattice.spacing[axis]) / lattice.corners();
    }
    if (transposed) return for_each(device, lattice.nodes, SpreadToCorners<D>{op});
    for_each(device, lattice.cells, op);
  });
}

}  // namespace fieldgrad
