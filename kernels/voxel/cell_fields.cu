#include "kernels/voxel/cell_fields.hpp"

#include "kernels/cuda/loops.cuh"

namespace fieldgrad {

#define FIELDGRAD_STATE(...)                         \
  FIELDGRAD_FOR_EACH_POINT(WriteCells<__VA_ARGS__>); \
  FIELDGRAD_FOR_EACH_INDEX(TallyGroups<__VA_ARGS__>)
#define FIELDGRAD_LINEAR_STATE(Law) FIELDGRAD_STATE(LinearState<Law>)

FIELDGRAD_FOR_ALL_LAWS(FIELDGRAD_LINEAR_STATE);
FIELDGRAD_STATE(NeoHookeanState<2>);
FIELDGRAD_STATE(NeoHookeanState<3>);
FIELDGRAD_FOR_EACH_POINT(WriteNodes);
FIELDGRAD_FOR_EACH_POINT(LineariseCell<2>);
FIELDGRAD_FOR_EACH_POINT(LineariseCell<3>);

}  // namespace fieldgrad
