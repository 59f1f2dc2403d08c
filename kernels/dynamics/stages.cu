#include "kernels/cuda/loops.cuh"
#include "kernels/dynamics/stages.hpp"

namespace fieldgrad {

#define FIELDGRAD_STAGES(T)                      \
  FIELDGRAD_FOR_EACH_INDEX(CombineStages<1, T>); \
  FIELDGRAD_FOR_EACH_INDEX(CombineStages<2, T>); \
  FIELDGRAD_FOR_EACH_INDEX(CombineStages<3, T>); \
  FIELDGRAD_FOR_EACH_INDEX(CombineStages<4, T>); \
  FIELDGRAD_FOR_EACH_INDEX(CombineStages<5, T>); \
  FIELDGRAD_FOR_EACH_INDEX(CombineStages<6, T>); \
  FIELDGRAD_FOR_EACH_INDEX(CombineStages<7, T>); \
  FIELDGRAD_FOR_EACH_INDEX(ErrorRatio<T>)

FIELDGRAD_STAGES(float);
FIELDGRAD_STAGES(double);

}  // namespace fieldgrad
