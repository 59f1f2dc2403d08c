#include "kernels/wave/instances/instantiate.hpp"

namespace fieldgrad {

FIELDGRAD_STEPS(float, 2);
FIELDGRAD_STEPS(double, 2);

}  // namespace fieldgrad
