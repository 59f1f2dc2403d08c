#include "kernels/wave/instances/instantiate.hpp"

namespace fieldgrad {

FIELDGRAD_STEPS(float, 3);
FIELDGRAD_STEPS(double, 3);

}  // namespace fieldgrad
