#include "kernels/voxel/instances/instantiate.hpp"

namespace fieldgrad {

FIELDGRAD_LAW(AnisotropicConduction<2>);
FIELDGRAD_LAW(AnisotropicConduction<3>);

}  // namespace fieldgrad
