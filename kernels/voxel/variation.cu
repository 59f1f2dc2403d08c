#include "kernels/voxel/variation.hpp"

#include "kernels/cuda/loops.cuh"

namespace fieldgrad {

FIELDGRAD_FOR_EACH_POINT(VariationTerms);
FIELDGRAD_FOR_EACH_POINT(VariationGradient);

}  // namespace fieldgrad
