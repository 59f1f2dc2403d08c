#include "kernels/wave/instances/staggered.hpp"

namespace fieldgrad {

FIELDGRAD_STAGGERED(3, true);

}  // namespace fieldgrad
