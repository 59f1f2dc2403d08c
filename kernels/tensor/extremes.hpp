#pragma once

#include "kernels/loops.hpp"
#include "kernels/tensor/tallies.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {

/// It waits for the device.
inline Extremes extremes_of(const Tensor& values) {
  const Workers workers(values.device(), values.size(), 8);
  const Array<Extremes> found(values.device(), workers.count);
  visit_real(values.type(), [&]<class T>() {
    for_each(values.device(), workers.count,
             FindExtremes<T>{workers, values.data<T>(), found.data()});
  });
  Extremes all;
  for (const Extremes& some : found.to_vector()) all.add(some);
  return all;
}

}  // namespace fieldgrad
