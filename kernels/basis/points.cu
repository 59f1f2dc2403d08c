#include "kernels/basis/points.hpp"

#include "kernels/cuda/loops.cuh"

namespace fieldgrad {

FIELDGRAD_FOR_EACH_POINT(ApplyFilters);

#define FIELDGRAD_POINTS(Law)               \
  FIELDGRAD_FOR_EACH_POINT(PointFlux<Law>); \
  FIELDGRAD_FOR_EACH_POINT(WorkOfCells<Law>)

FIELDGRAD_FOR_ALL_LAWS(FIELDGRAD_POINTS);

}  // namespace fieldgrad
