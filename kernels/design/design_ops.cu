#include "kernels/design/design_ops.hpp"

#include "kernels/cuda/loops.cuh"

namespace fieldgrad {

FIELDGRAD_FOR_EACH_POINT(Embed);
FIELDGRAD_FOR_EACH_POINT(SumTaps<1>);
FIELDGRAD_FOR_EACH_INDEX(MoveTowards);
FIELDGRAD_FOR_EACH_INDEX(AdaptShare);

}  // namespace fieldgrad
