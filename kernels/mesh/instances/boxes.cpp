#include "kernels/mesh/instances/instantiate.hpp"

namespace fieldgrad {

FIELDGRAD_PASS(2, false, double);
FIELDGRAD_PASS(3, false, double);

}  // namespace fieldgrad
