#include "kernels/mesh/instances/instantiate.hpp"

namespace fieldgrad {

FIELDGRAD_PASS(1, true, Dual);
FIELDGRAD_PASS(2, true, Dual);
FIELDGRAD_PASS(3, true, Dual);
FIELDGRAD_PASS(2, false, Dual);
FIELDGRAD_PASS(3, false, Dual);

}  // namespace fieldgrad
