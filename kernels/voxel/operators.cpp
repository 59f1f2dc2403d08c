#include "kernels/voxel/operators.hpp"

#include "kernels/loops.hpp"
#include "kernels/voxel/cell_kernels.hpp"
#include "kernels/voxel/neo_hookean.hpp"
#include "kernels/voxel/sweep.hpp"

namespace fieldgrad {
namespace {

// Calls run(sweep) with the sweep of the medium's stiffness over u.
template <class Law, class T, class Stored, class Run>
void with_stiffness(const Medium<T>& medium, const Stored* u, const Run& run) {
  const auto run_with = [&](const auto& kernel) {
    run(Sweep(medium.lattice, kernel, medium.constants(), u));
  };
  if constexpr (Law::isotropic && Law::dimension == 3) {
    if (is_cubic(medium.lattice)) return run_with(Stiffness<Law, T, true>(medium.lattice));
  }
  run_with(Stiffness<Law, T>(medium.lattice));
}

}  // namespace

template <class T>
void multiply(const Device& device, const Medium<T>& medium, const T* u, T* out) {
  visit_law(medium.law, [&]<class Law>(Law) {
    with_stiffness<Law>(medium, u, [&](const auto& work) {
      sweep(device, work, Store<Law::components, T>{out}, nullptr);
    });
  });
}

template <class Stored>
void multiply(const Device& device, const Medium<double>& medium, const Stored* u, double* out,
              double* energy) {
  visit_law(medium.law, [&]<class Law>(Law) {
    with_stiffness<Law>(medium, u, [&](const auto& work) {
      sweep(device, work, Product<Law::components, Stored>{u, out}, energy);
    });
  });
}

void relax(const Device& device, const Medium<float>& medium, const Relaxation& step, double* sum) {
  visit_level_law(medium.law, [&]<class Law>(Law) {
    with_stiffness<Law>(medium, step.u, [&](const auto& work) {
      if (step.springs != nullptr) {
        sweep(device, work, Relax<Law::components, true>{step}, sum);
      } else {
        sweep(device, work, Relax<Law::components, false>{step}, sum);
      }
    });
  });
}

void sum_around_nodes(const Device& device, const Lattice& lattice, const float* of_cells,
                      Diagonal* out) {
  visit_dimension(lattice.dimension, [&]<int D>() {
    const Sweep<Spread<D>, float> work(lattice, {}, {.values = of_cells}, nullptr);
    sweep(device, work, StoreDiagonal{out}, nullptr);
  });
}

void gradient_load(const Device& device, const Medium<double>& medium,
                   const double (&gradient)[3][3], double* out) {
  visit_law(medium.law, [&]<class Law>(Law) {
    const Sweep<GradientLoad<Law>, double> work(medium.lattice, {medium.lattice, gradient},
                                                medium.constants(), nullptr);
    sweep(device, work, Store<Law::components, double>{out}, nullptr);
  });
}

void thermal_load(const Device& device, const Lattice& lattice, const double* stress,
                  const double* rise, double* out) {
  visit_dimension(lattice.dimension, [&]<int D>() {
    const Sweep work(lattice, ThermalLoad<D>(lattice), {stress, lattice.cells.count()}, rise);
    sweep(device, work, Store<D, double>{out}, nullptr);
  });
}

void internal_forces(const Device& device, const Medium<double>& medium, const double* u,
                     double* out, double* work) {
  visit_dimension(medium.lattice.dimension, [&]<int D>() {
    const NeoHookean<D, double, false> kernel(medium.lattice);
    sweep(device, Sweep(medium.lattice, kernel, medium.constants(), u), Product<D, double>{u, out},
          work);
  });
}

void tangent_product(const Device& device, const Lattice& lattice, const float* cells,
                     const float* u, const float* p, double* out, double* curvature) {
  visit_dimension(lattice.dimension, [&]<int D>() {
    const NeoHookean<D, float, true> kernel(lattice);
    sweep(device, Sweep(lattice, kernel, {cells, lattice.cells.count()}, p, u),
          Product<D, float>{p, out}, curvature);
  });
}

void linearise_cells(const Device& device, const Medium<double>& medium, double modulus,
                     const double* u, float* tangent, float* corotated) {
  visit_dimension(medium.lattice.dimension, [&]<int D>() {
    for_each(
        device, medium.lattice.cells,
        LineariseCell<D>{medium.lattice, medium.constants(), 1 / modulus, u, tangent, corotated});
  });
}

template void multiply(const Device&, const Medium<float>&, const float*, float*);
template void multiply(const Device&, const Medium<double>&, const double*, double*);
template void multiply(const Device&, const Medium<double>&, const float*, double*, double*);
template void multiply(const Device&, const Medium<double>&, const double*, double*, double*);

}  // namespace fieldgrad
