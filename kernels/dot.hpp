#pragma once

#include "kernels/loops.hpp"
#include "kernels/vector_ops.hpp"

namespace fieldgrad {

/// Summed in double. It waits for the device.
template <class A, class B>
double dot(const Device& device, const Array<A>& a, const Array<B>& b) {
  return reduce(device, a.size(), Dot<A, B>{a.data(), b.data()}).value[0];
}

}  // namespace fieldgrad
