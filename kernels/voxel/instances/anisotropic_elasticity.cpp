#include "kernels/voxel/instances/instantiate.hpp"

namespace fieldgrad {

FIELDGRAD_LAW(AnisotropicElasticity<2>);
FIELDGRAD_LAW(AnisotropicElasticity<3>);
FIELDGRAD_SWEEP((ThermalLoad<2>), double, (Store<2, double>));
FIELDGRAD_SWEEP((ThermalLoad<3>), double, (Store<3, double>));

}  // namespace fieldgrad
