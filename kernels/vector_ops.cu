#include "kernels/vector_ops.hpp"

#include "kernels/cuda/loops.cuh"

namespace fieldgrad {

FIELDGRAD_FOR_EACH_INDEX(Narrow);
FIELDGRAD_FOR_EACH_INDEX(Combine);
FIELDGRAD_FOR_EACH_INDEX(NextResidual);
FIELDGRAD_FOR_EACH_INDEX(ScatterAdd<float>);
FIELDGRAD_FOR_EACH_INDEX(ScatterAdd<double>);
FIELDGRAD_FOR_EACH_INDEX(Gather);
FIELDGRAD_FOR_EACH_INDEX(Scatter);
FIELDGRAD_FOR_EACH_INDEX(LookUp);
FIELDGRAD_FOR_EACH_INDEX(SymmetricProduct);
FIELDGRAD_REDUCE(Dot<float, float>);
FIELDGRAD_REDUCE(Dot<float, double>);
FIELDGRAD_REDUCE(Dot<double, double>);
FIELDGRAD_REDUCE(Total);
FIELDGRAD_REDUCE(NextDirection);
FIELDGRAD_REDUCE(TakeStep);
FIELDGRAD_REDUCE(AddSparseProduct<float>);
FIELDGRAD_REDUCE(AddSparseProduct<double>);

}  // namespace fieldgrad
