// As in kernels/voxel/instances, each file here is compiled for the CPU and for the GPU.
#pragma once

#ifdef FIELDGRAD_DEVICE_PASS
#include "kernels/mesh/pass_cuda.cuh"
#define FIELDGRAD_PASS(D, Simplex, V) \
  template void cuda::run_pass<CellType<D, Simplex>, V>(const Device&, const MeshPass&)
#else
#include "kernels/mesh/pass_cpu.hpp"
#define FIELDGRAD_PASS(D, Simplex, V) \
  template void cpu::run_pass<CellType<D, Simplex>, V>(const Device&, const MeshPass&)
#endif
