#pragma once

#include "model/free_motions.hpp"

namespace fieldgrad {

/// Pieces that hang on a corner or an edge can swing without strain. That does no harm until a
/// load drives the swing: then the equations have no solution.
///
/// The loads of such a fragment are moved to the nodes that it hangs on, as they would be once it
/// had swung. Returns how many fragments there were. Throws InputError, with its place, for one
/// that bears a real share of all loads.
int settle_hanging_pieces(NodalLoads& loads, double all_loads, const Body& body,
                          const Connectivity& connectivity, const Supports& supports,
                          const FreeMotions& free_motions, const Sources& sources);

}  // namespace fieldgrad
