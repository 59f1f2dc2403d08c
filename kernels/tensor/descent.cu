#include "kernels/tensor/descent.hpp"

#include "kernels/cuda/loops.cuh"

namespace fieldgrad {

FIELDGRAD_FOR_EACH_INDEX(BoundedStep<float>);
FIELDGRAD_FOR_EACH_INDEX(BoundedStep<double>);
FIELDGRAD_FOR_EACH_INDEX(MarkFree);
FIELDGRAD_FOR_EACH_INDEX(AdamMoments<float>);
FIELDGRAD_FOR_EACH_INDEX(AdamMoments<double>);
FIELDGRAD_FOR_EACH_INDEX(FillRandom);

}  // namespace fieldgrad
