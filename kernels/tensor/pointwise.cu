#include "kernels/tensor/pointwise.hpp"

#include "kernels/cuda/loops.cuh"

namespace fieldgrad {

#define FIELDGRAD_POINTWISE(T)                                \
  FIELDGRAD_FOR_EACH_INDEX(Fill<T>);                          \
  FIELDGRAD_FOR_EACH_INDEX(Affine<T>);                        \
  FIELDGRAD_FOR_EACH_INDEX(Scale<T>);                         \
  FIELDGRAD_FOR_EACH_INDEX(Select<T>);                        \
  FIELDGRAD_FOR_EACH_INDEX(ApplyBinary<Binary::add, T>);      \
  FIELDGRAD_FOR_EACH_INDEX(ApplyBinary<Binary::subtract, T>); \
  FIELDGRAD_FOR_EACH_INDEX(ApplyBinary<Binary::multiply, T>); \
  FIELDGRAD_FOR_EACH_INDEX(ApplyBinary<Binary::divide, T>);   \
  FIELDGRAD_FOR_EACH_INDEX(ApplyUnary<Unary::reciprocal, T>); \
  FIELDGRAD_FOR_EACH_INDEX(ApplyUnary<Unary::exp, T>);        \
  FIELDGRAD_FOR_EACH_INDEX(ApplyUnary<Unary::log, T>);        \
  FIELDGRAD_FOR_EACH_INDEX(ApplyUnary<Unary::sqrt, T>);       \
  FIELDGRAD_FOR_EACH_INDEX(ApplyUnary<Unary::pow, T>);        \
  FIELDGRAD_FOR_EACH_INDEX(ApplyUnary<Unary::sin, T>);        \
  FIELDGRAD_FOR_EACH_INDEX(ApplyUnary<Unary::cos, T>);        \
  FIELDGRAD_FOR_EACH_INDEX(ApplyUnary<Unary::tanh, T>);       \
  FIELDGRAD_FOR_EACH_INDEX(ApplyUnary<Unary::sigmoid, T>);    \
  FIELDGRAD_FOR_EACH_INDEX(ApplyUnary<Unary::abs, T>);        \
  FIELDGRAD_FOR_EACH_INDEX(ApplyUnary<Unary::sign, T>);       \
  FIELDGRAD_FOR_EACH_INDEX(ApplyUnary<Unary::relu, T>);       \
  FIELDGRAD_REDUCE(SumEntries<T>)

FIELDGRAD_POINTWISE(float);
FIELDGRAD_POINTWISE(double);
FIELDGRAD_FOR_EACH_INDEX(Convert<float, double>);
FIELDGRAD_FOR_EACH_INDEX(Convert<double, float>);

}  // namespace fieldgrad
