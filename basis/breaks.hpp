#pragma once

#include "model/body.hpp"
#include "model/supports.hpp"

namespace fieldgrad {

/// For each axis, the nodes at which patches must stop: the ends, the planes in which the material
/// jumps, and those that bound a support. So slopes may jump there, and a support holds between its
/// nodes too. Throws InputError for a physics or a void that C-HiDeNN does not suit.
std::vector<std::vector<Index>> breaks_of(const Problem& problem, const Body& body,
                                          const Supports& supports);

}  // namespace fieldgrad
