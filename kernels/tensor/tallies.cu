#include "kernels/tensor/tallies.hpp"

#include "kernels/cuda/loops.cuh"

namespace fieldgrad {

FIELDGRAD_FOR_EACH_INDEX(SumGroups);
FIELDGRAD_FOR_EACH_INDEX(FindExtremes<float>);
FIELDGRAD_FOR_EACH_INDEX(FindExtremes<double>);

}  // namespace fieldgrad
