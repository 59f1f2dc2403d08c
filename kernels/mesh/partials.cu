#include "kernels/cuda/loops.cuh"
#include "kernels/mesh/pass.hpp"

namespace fieldgrad {

FIELDGRAD_FOR_EACH_INDEX(SumPartials);

}  // namespace fieldgrad
