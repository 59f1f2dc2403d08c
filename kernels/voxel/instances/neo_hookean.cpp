#include "kernels/voxel/neo_hookean.hpp"

#include "kernels/voxel/instances/instantiate.hpp"

namespace fieldgrad {

FIELDGRAD_SWEEP((NeoHookean<2, double, false>), double, (Product<2, double>));
FIELDGRAD_SWEEP((NeoHookean<3, double, false>), double, (Product<3, double>));
FIELDGRAD_SWEEP((NeoHookean<2, float, true>), float, (Product<2, float>));
FIELDGRAD_SWEEP((NeoHookean<3, float, true>), float, (Product<3, float>));
FIELDGRAD_SMOOTHING(Corotated<2>, false);
FIELDGRAD_SMOOTHING(Corotated<3>, false);

}  // namespace fieldgrad
