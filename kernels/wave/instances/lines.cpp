#include "kernels/wave/instances/instantiate.hpp"

namespace fieldgrad {

FIELDGRAD_STEPS(float, 1);
FIELDGRAD_STEPS(double, 1);

}  // namespace fieldgrad
