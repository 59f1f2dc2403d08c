#include "kernels/cuda/loops.cuh"
#include "kernels/layers/activation.hpp"
#include "kernels/layers/convolution.hpp"
#include "kernels/layers/fit.hpp"
#include "kernels/layers/resize.hpp"

namespace fieldgrad {

#define FIELDGRAD_LAYERS(T)                                 \
  FIELDGRAD_FOR_EACH_INDEX(Activate<Bend::relu, false, T>); \
  FIELDGRAD_FOR_EACH_INDEX(Activate<Bend::relu, true, T>);  \
  FIELDGRAD_FOR_EACH_INDEX(Activate<Bend::tanh, false, T>); \
  FIELDGRAD_FOR_EACH_INDEX(Activate<Bend::tanh, true, T>);  \
  FIELDGRAD_FOR_EACH_INDEX(Activate<Bend::silu, false, T>); \
  FIELDGRAD_FOR_EACH_INDEX(Activate<Bend::silu, true, T>);  \
  FIELDGRAD_FOR_EACH_POINT(FlipFilter<T>);                  \
  FIELDGRAD_FOR_EACH_INDEX(TabulateBand<T>);                \
  FIELDGRAD_FOR_EACH_POINT(ApplyBand<T, false, 0>);         \
  FIELDGRAD_FOR_EACH_POINT(ApplyBand<T, false, 2>);         \
  FIELDGRAD_FOR_EACH_POINT(ApplyBand<T, false, 4>);         \
  FIELDGRAD_FOR_EACH_POINT(ApplyBand<T, true, 0>);          \
  FIELDGRAD_FOR_EACH_POINT(ApplyBand<T, true, 2>);          \
  FIELDGRAD_FOR_EACH_POINT(ApplyBand<T, true, 4>)

FIELDGRAD_LAYERS(float);
FIELDGRAD_LAYERS(double);
FIELDGRAD_FOR_EACH_POINT(GatherRows);
FIELDGRAD_FOR_EACH_POINT(FitTerms);

}  // namespace fieldgrad
