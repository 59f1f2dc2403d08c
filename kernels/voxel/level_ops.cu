#include "kernels/voxel/level_ops.hpp"

#include "kernels/cuda/loops.cuh"
#include "kernels/voxel/transfer.hpp"

namespace fieldgrad {

FIELDGRAD_FOR_EACH_POINT(RestrictNode);
FIELDGRAD_FOR_EACH_POINT(ProlongColumn);
FIELDGRAD_FOR_EACH_POINT(CoarsenCell);
FIELDGRAD_FOR_EACH_INDEX(HoldUnknown);

#define FIELDGRAD_BOUND(Law) FIELDGRAD_FOR_EACH_INDEX(BoundCell<Law>)
FIELDGRAD_FOR_ALL_LAWS(FIELDGRAD_BOUND);

#define FIELDGRAD_NODE_OPS(C)                        \
  FIELDGRAD_FOR_EACH_INDEX(RelaxFromZero<C, false>); \
  FIELDGRAD_FOR_EACH_INDEX(RelaxFromZero<C, true>);  \
  FIELDGRAD_REDUCE(SettleResidual<C, false>);        \
  FIELDGRAD_REDUCE(SettleResidual<C, true>)
FIELDGRAD_NODE_OPS(1);
FIELDGRAD_NODE_OPS(2);
FIELDGRAD_NODE_OPS(3);

}  // namespace fieldgrad
