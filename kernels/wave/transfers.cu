#include "kernels/wave/transfers.hpp"

#include "kernels/cuda/loops.cuh"

namespace fieldgrad {

#define FIELDGRAD_TRANSFERS(T)                \
  FIELDGRAD_FOR_EACH_POINT(SetCourant<T>);    \
  FIELDGRAD_FOR_EACH_POINT(FoldFields<T>);    \
  FIELDGRAD_FOR_EACH_INDEX(AddSquares<T>);    \
  FIELDGRAD_FOR_EACH_POINT(CropField<T>);     \
  FIELDGRAD_FOR_EACH_POINT(CopyState<T>);     \
  FIELDGRAD_FOR_EACH_POINT(SpreadSignals<T>); \
  FIELDGRAD_FOR_EACH_POINT(GatherSignals<T>)

FIELDGRAD_TRANSFERS(float);
FIELDGRAD_TRANSFERS(double);

}  // namespace fieldgrad
