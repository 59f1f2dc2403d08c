#pragma once

#include "kernels/loops.hpp"
#include "kernels/vector_ops.hpp"

namespace fieldgrad {

/// Summed in double. It waits for the device.
template <class A, class B>
double dot(const Device& device, const Array<A>& a, const Array<B>& b) {
  return reduce(device, a.size(), Dot<A, B>{a.data(), b.data()}).value[0];
}

/// Reads a field on the device at some unknowns.
inline std::vector<double> gather(const Device& device, const Array<double>& field,
                                  const std::vector<Index>& unknowns) {
  const Array<Index> where(device, unknowns);
  const Array<double> values(device, where.size());
  for_each(device, where.size(), Gather{where.data(), field.data(), values.data()});
  return values.to_vector();
}

}  // namespace fieldgrad
