// The GPU's loops as plain C++ sees them. kernels/cuda/loops.cuh defines them.
#pragma once

#include "fieldgrad/kernels/device.hpp"
#include "kernels/portable.hpp"

namespace fieldgrad::cuda {

template <class Op>
void for_each(const Device& device, Index count, const Op& op);

template <class Op>
void for_each(const Device& device, Extents extents, const Op& op);

template <class Op>
void reduce(const Device& device, Index count, const Op& op, double* totals);

}  // namespace fieldgrad::cuda
