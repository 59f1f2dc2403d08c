// Pointwise work and reductions on any device. An operation is a small struct with a const call
// operator, written once; a line in a .cu file (see kernels/cuda/loops.cuh) gives it to the GPU.
#pragma once

#include "kernels/array.hpp"
#include "kernels/cpu/loops.hpp"
#include "kernels/cuda/entry_points.hpp"

namespace fieldgrad {

/// Calls op(i) for i in [0, count), in any order.
template <class Op>
void for_each(const Device& device, Index count, const Op& op) {
  if constexpr (with_cuda) {
    if (device.is_cuda()) return cuda::for_each(device, count, op);
  }
  cpu::for_each(cpu::backend_of(device), count, op);
}

/// Calls op(x, y, z) throughout the extents, in any order.
template <class Op>
void for_each(const Device& device, Extents extents, const Op& op) {
  if constexpr (with_cuda) {
    if (device.is_cuda()) return cuda::for_each(device, extents, op);
  }
  cpu::for_each(cpu::backend_of(device), extents, op);
}

/// Adds up the Sums that op(i) returns, into `totals` on the device. The order is fixed, so the
/// same input on the same device gives the same bits.
template <class Op>
void reduce(const Device& device, Index count, const Op& op, double* totals) {
  if constexpr (with_cuda) {
    if (device.is_cuda()) return cuda::reduce(device, count, op, totals);
  }
  cpu::reduce(cpu::backend_of(device), count, op, totals);
}

/// The same, but waits for the totals and returns them.
template <class Op>
auto reduce(const Device& device, Index count, const Op& op) {
  using Result = decltype(op(Index{}));
  const Array<double> totals(device, Result::count);
  reduce(device, count, op, totals.data());
  Result result{};
  device.backend().copy(result.value, totals.data(), totals.bytes());
  return result;
}

}  // namespace fieldgrad
