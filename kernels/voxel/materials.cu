#include "kernels/voxel/materials.hpp"

#include "kernels/cuda/loops.cuh"

namespace fieldgrad {

#define FIELDGRAD_FILL(Law) FIELDGRAD_FOR_EACH_INDEX(FillConstants<Law>)
FIELDGRAD_FOR_ALL_LAWS(FIELDGRAD_FILL);
FIELDGRAD_FOR_EACH_INDEX(FillThermalStress<Elasticity<2>>);
FIELDGRAD_FOR_EACH_INDEX(FillThermalStress<Elasticity<3>>);
FIELDGRAD_FOR_EACH_INDEX(FillThermalStress<AnisotropicElasticity<2>>);
FIELDGRAD_FOR_EACH_INDEX(FillThermalStress<AnisotropicElasticity<3>>);

}  // namespace fieldgrad
