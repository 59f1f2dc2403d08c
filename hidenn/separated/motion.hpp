#pragma once

#include "hidenn/separated/system.hpp"

namespace fieldgrad::separated {

/// For each axis of space, the positions at which its cells would share the error of `u` equally.
/// Pinned nodes stay, so whole planes of the grid move between them.
std::vector<VectorXd> balanced_nodes(const System& system, const Sum& u);

}  // namespace fieldgrad::separated
