#include "kernels/voxel/rigid_ops.hpp"

#include "kernels/cuda/loops.cuh"

namespace fieldgrad {

FIELDGRAD_FOR_EACH_INDEX(RunMoments<float>);
FIELDGRAD_FOR_EACH_INDEX(RunMoments<double>);
FIELDGRAD_FOR_EACH_INDEX(AddMotion<float>);
FIELDGRAD_FOR_EACH_INDEX(AddMotion<double>);
FIELDGRAD_FOR_EACH_INDEX(SumMoments);
FIELDGRAD_FOR_EACH_INDEX(RunTies);
FIELDGRAD_FOR_EACH_INDEX(ClearMarked);
FIELDGRAD_REDUCE(MoveParts);

}  // namespace fieldgrad
