// Each file in this folder lists sweeps, and is compiled twice: as C++ for the CPU traversal, and
// as CUDA for the GPU's. They are separate files to keep each compilation short.
#pragma once

#include "kernels/voxel/cell_kernels.hpp"
#include "kernels/voxel/finishes.hpp"

#ifdef FIELDGRAD_DEVICE_PASS

#include "kernels/voxel/sweep_cuda.cuh"
#define FIELDGRAD_SWEEP_NAME cuda::sweep

#else

#include "kernels/voxel/forces_cpu.hpp"
#define FIELDGRAD_SWEEP_NAME sweep

namespace fieldgrad {

template <class Kernel, class Stored, class Finish>
void sweep(const Device& device, const Sweep<Kernel, Stored>& work, const Finish& finish,
           double* sum) {
  if constexpr (with_cuda) {
    if (device.is_cuda()) return cuda::sweep(device, work, finish, sum);
  }
  cpu::sweep(cpu::backend_of(device), work, finish, sum);
}

}  // namespace fieldgrad

#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define FIELDGRAD_TYPE(...) __VA_ARGS__

/// The kernel and the finish are given in parentheses.
#define FIELDGRAD_SWEEP(Kernel, Stored, Finish)                                                  \
  template void FIELDGRAD_SWEEP_NAME(const Device&, const Sweep<FIELDGRAD_TYPE Kernel, Stored>&, \
                                     const FIELDGRAD_TYPE Finish&, double*)

#define FIELDGRAD_SMOOTHING(Law, Cubic)                                                    \
  FIELDGRAD_SWEEP((Stiffness<Law, float, Cubic>), float, (Relax<Law::components, false>)); \
  FIELDGRAD_SWEEP((Stiffness<Law, float, Cubic>), float, (Relax<Law::components, true>))

/// All that operators.cpp asks of a law's stiffness.
#define FIELDGRAD_STIFFNESS(Law, Cubic)                                                       \
  FIELDGRAD_SMOOTHING(Law, Cubic);                                                            \
  FIELDGRAD_SWEEP((Stiffness<Law, float, Cubic>), float, (Store<Law::components, float>));    \
  FIELDGRAD_SWEEP((Stiffness<Law, double, Cubic>), float, (Product<Law::components, float>)); \
  FIELDGRAD_SWEEP((Stiffness<Law, double, Cubic>), double, (Store<Law::components, double>)); \
  FIELDGRAD_SWEEP((Stiffness<Law, double, Cubic>), double, (Product<Law::components, double>))

#define FIELDGRAD_LAW(Law)         \
  FIELDGRAD_STIFFNESS(Law, false); \
  FIELDGRAD_SWEEP((GradientLoad<Law>), double, (Store<Law::components, double>))
// NOLINTEND(bugprone-macro-parentheses)
