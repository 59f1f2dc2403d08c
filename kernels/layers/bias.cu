#include "kernels/layers/bias.hpp"

#include "kernels/cuda/loops.cuh"

namespace fieldgrad::cuda {
namespace {

template <class T>
struct AddBias {
  const T* bias;
  Index channels, inner;
  T* y;

  FIELDGRAD_INLINE void operator()(Index i) const { y[i] += bias[i / inner % channels]; }
};

template <class T>
void add_as(const Tensor& bias, const Tensor& y) {
  const Index inner = y.size() / y.shape()[0] / bias.size();
  for_each(y.device(), y.size(), AddBias<T>{bias.data<T>(), bias.size(), inner, y.data<T>()});
}

}  // namespace

void add_bias(const Tensor& bias, const Tensor& y) {
  if (bias) (y.type() == Type::float32 ? add_as<float> : add_as<double>)(bias, y);
}

}  // namespace fieldgrad::cuda
