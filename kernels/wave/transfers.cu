#include "kernels/wave/transfers.hpp"

#include "kernels/cuda/loops.cuh"
#include "kernels/wave/staggered_transfers.hpp"
#include "kernels/wave/stencil_gradient.hpp"

namespace fieldgrad {

#define FIELDGRAD_TRANSFERS(T)                     \
  FIELDGRAD_FOR_EACH_POINT(SetCourant<T>);         \
  FIELDGRAD_FOR_EACH_POINT(FoldFields<T>);         \
  FIELDGRAD_FOR_EACH_INDEX(AddSquares<T>);         \
  FIELDGRAD_FOR_EACH_POINT(CropField<T>);          \
  FIELDGRAD_FOR_EACH_POINT(CopyState<T>);          \
  FIELDGRAD_FOR_EACH_POINT(SetCoefficients<T>);    \
  FIELDGRAD_FOR_EACH_POINT(FoldCoefficients<T>);   \
  FIELDGRAD_FOR_EACH_POINT(CopyStaggeredState<T>); \
  FIELDGRAD_FOR_EACH_POINT(TurnCheckerboard<T>);   \
  FIELDGRAD_FOR_EACH_INDEX(KeepFields<T>);         \
  FIELDGRAD_REDUCE(CorrelateStencil<T>);           \
  FIELDGRAD_FOR_EACH_POINT(SpreadSignals<T>);      \
  FIELDGRAD_FOR_EACH_POINT(GatherSignals<T>)

FIELDGRAD_TRANSFERS(float);
FIELDGRAD_TRANSFERS(double);

}  // namespace fieldgrad
