#include "kernels/tensor/axes.hpp"

#include "kernels/cuda/loops.cuh"

namespace fieldgrad {

FIELDGRAD_FOR_EACH_POINT(CopyRows<float>);
FIELDGRAD_FOR_EACH_POINT(CopyRows<double>);
FIELDGRAD_FOR_EACH_INDEX(SumRuns<float>);
FIELDGRAD_FOR_EACH_INDEX(SumRuns<double>);
FIELDGRAD_FOR_EACH_INDEX(SparseProduct<float>);
FIELDGRAD_FOR_EACH_INDEX(SparseProduct<double>);

}  // namespace fieldgrad
