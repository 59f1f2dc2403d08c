#include "kernels/mesh/instances/instantiate.hpp"

namespace fieldgrad {

FIELDGRAD_PASS(1, true, double);
FIELDGRAD_PASS(2, true, double);
FIELDGRAD_PASS(3, true, double);

}  // namespace fieldgrad
