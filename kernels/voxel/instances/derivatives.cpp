#include "kernels/voxel/instances/instantiate.hpp"
#include "kernels/voxel/neo_hookean.hpp"

namespace fieldgrad {

FIELDGRAD_SWEEP((NeoHookean<2, double, true>), double, (Product<2, double>));
FIELDGRAD_SWEEP((NeoHookean<3, double, true>), double, (Product<3, double>));
FIELDGRAD_SWEEP((ThermalLoadTransposed<2>), double, (Store<1, double>));
FIELDGRAD_SWEEP((ThermalLoadTransposed<3>), double, (Store<1, double>));

}  // namespace fieldgrad
