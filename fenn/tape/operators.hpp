// A medium's operators on the tape. Fields on nodes have the shape (component, z, y, x), and fields
// on cells are flat.
#pragma once

#include "kernels/voxel/cell_work.hpp"
#include "physics/materials.hpp"

namespace fieldgrad {

Shape nodal_shape(const Lattice& lattice, int components);

/// K u, or the neo-Hookean forces.
Var internal_forces(const TapedMedium& medium, const Var& u);

/// The load of a rise in temperature.
Var thermal_load(const TapedMedium& medium, const Var& rise);

/// The derivatives of the work of those on `weights`, for the constants and the thermal stress.
Var work_by_constant(const TapedMedium& medium, const NodeField& u, const NodeField& weights);
Var work_by_thermal_stress(const TapedMedium& medium, const Tensor& rise, const NodeField& weights);

/// At the cells' centres: one component's derivative along an axis, or with a negative axis its
/// value.
Var at_centres(const Lattice& lattice, const Var& u, int component, int axis);

/// The load, with one component, of a density that is constant in each cell.
Var volume_load(const Lattice& lattice, const Var& density);

}  // namespace fieldgrad
