// What is checked before any heavy work.
#pragma once

#include "fieldgrad/fenn/check.hpp"
#include "model/body.hpp"
#include "physics/settings.hpp"

namespace fieldgrad {

/// About how much memory the device needs, if the task holds `extra` bytes for each unknown beside
/// those of a linear solve. Throws ResourceError if it has less.
double require_memory(const Problem& problem, const Geometry& geometry, const Device& device,
                      double extra);

/// All that the body says of an Outline.
Outline outline_of(const Body& body, const Lattice& lattice, double bytes);

}  // namespace fieldgrad
