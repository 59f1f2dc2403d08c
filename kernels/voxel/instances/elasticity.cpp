#include "kernels/voxel/instances/instantiate.hpp"

namespace fieldgrad {

FIELDGRAD_LAW(Elasticity<2>);
FIELDGRAD_LAW(Elasticity<3>);
FIELDGRAD_STIFFNESS(Elasticity<3>, true);

}  // namespace fieldgrad
