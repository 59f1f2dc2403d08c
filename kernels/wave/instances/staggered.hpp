// As instantiate.hpp, for the staggered cells.
#pragma once

#ifdef FIELDGRAD_DEVICE_PASS
#include "kernels/wave/staggered_cuda.cuh"
#define FIELDGRAD_STAGES(...) template void cuda::run_staggered<__VA_ARGS__>
#else
#include "kernels/wave/staggered_cpu.hpp"
#define FIELDGRAD_STAGES(...) template void cpu::run_staggered<__VA_ARGS__>
#endif

#define FIELDGRAD_STAGGERED(D, Elastic)                                      \
  FIELDGRAD_STAGES(float, D, Elastic)(const Device&, const WaveRun<float>&); \
  FIELDGRAD_STAGES(double, D, Elastic)(const Device&, const WaveRun<double>&)
