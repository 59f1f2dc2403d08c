// The effective stiffness without the part that voxels add by locking.
#pragma once

#include "fieldgrad/physics/options.hpp"
#include "surrogate/material/stiffness.hpp"

namespace fieldgrad::material {

/// An estimate from one homogenisation, which lies between its result and a third of that. The two
/// are equal where each cell's strain is uniform, as in layers. Throws as `homogenize` does.
Stiffness unlocked_stiffness(const Problem& problem, const Device& device,
                             const SolverOptions& solver);

}  // namespace fieldgrad::material
