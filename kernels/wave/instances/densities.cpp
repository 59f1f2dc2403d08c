#include "kernels/wave/instances/staggered.hpp"

namespace fieldgrad {

FIELDGRAD_STAGGERED(1, false);
FIELDGRAD_STAGGERED(2, false);
FIELDGRAD_STAGGERED(3, false);

}  // namespace fieldgrad
