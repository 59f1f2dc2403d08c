#include "kernels/voxel/cell_work.hpp"

#include "kernels/cuda/loops.cuh"

namespace fieldgrad {

#define FIELDGRAD_WORK(Law) FIELDGRAD_FOR_EACH_POINT(CellWork<Stiffness<Law, double>>)
FIELDGRAD_FOR_ALL_LAWS(FIELDGRAD_WORK);

#define FIELDGRAD_IN_DIMENSION(D)                                     \
  FIELDGRAD_FOR_EACH_POINT(CellWork<NeoHookean<(D), double, false>>); \
  FIELDGRAD_FOR_EACH_POINT(CellWork<ThermalLoad<(D)>>);               \
  FIELDGRAD_FOR_EACH_POINT(FilterCorners<D>);                         \
  FIELDGRAD_FOR_EACH_POINT(SpreadToCorners<D>)
FIELDGRAD_IN_DIMENSION(2);
FIELDGRAD_IN_DIMENSION(3);

}  // namespace fieldgrad
