// As in kernels/voxel/instances, each file here is compiled for the CPU and for the GPU.
#pragma once

#ifdef FIELDGRAD_DEVICE_PASS
#include "kernels/wave/acoustic_cuda.cuh"
#define FIELDGRAD_STEPS(T, D) template void cuda::run_steps<T, D>(const Device&, const WaveRun<T>&)
#else
#include "kernels/wave/acoustic_cpu.hpp"
#define FIELDGRAD_STEPS(T, D) template void cpu::run_steps<T, D>(const Device&, const WaveRun<T>&)
#endif
