#include "kernels/wave/instances/staggered.hpp"

namespace fieldgrad {

FIELDGRAD_STAGGERED(2, true);

}  // namespace fieldgrad
