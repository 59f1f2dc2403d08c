#include "kernels/voxel/rigid_ops.hpp"

#include "kernels/cuda/loops.cuh"

namespace fieldgrad {

FIELDGRAD_FOR_EACH_INDEX(RunMoments);
FIELDGRAD_FOR_EACH_INDEX(SubtractMotion);

}  // namespace fieldgrad
