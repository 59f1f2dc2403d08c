#include "kernels/cuda/loops.cuh"
#include "kernels/dynamics/stages.hpp"

namespace fieldgrad {

#define FIELDGRAD_STAGES(T)                \
  FIELDGRAD_FOR_EACH_INDEX(Combine<1, T>); \
  FIELDGRAD_FOR_EACH_INDEX(Combine<2, T>); \
  FIELDGRAD_FOR_EACH_INDEX(Combine<3, T>); \
  FIELDGRAD_FOR_EACH_INDEX(Combine<4, T>); \
  FIELDGRAD_FOR_EACH_INDEX(Combine<5, T>); \
  FIELDGRAD_FOR_EACH_INDEX(Combine<6, T>); \
  FIELDGRAD_FOR_EACH_INDEX(Combine<7, T>); \
  FIELDGRAD_FOR_EACH_INDEX(ErrorRatio<T>)

FIELDGRAD_STAGES(float);
FIELDGRAD_STAGES(double);

}  // namespace fieldgrad
