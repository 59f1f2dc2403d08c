#include "kernels/voxel/instances/instantiate.hpp"

namespace fieldgrad {

FIELDGRAD_LAW(Conduction<2>);
FIELDGRAD_LAW(Conduction<3>);
FIELDGRAD_STIFFNESS(Conduction<3>, true);
FIELDGRAD_SWEEP((Spread<2>), float, (StoreDiagonal));
FIELDGRAD_SWEEP((Spread<3>), float, (StoreDiagonal));

}  // namespace fieldgrad
