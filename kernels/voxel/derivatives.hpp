// The derivatives of the operators in operators.hpp, each one pass on any device.
#pragma once

#include "kernels/voxel/cell_work.hpp"

namespace fieldgrad {

/// For each cell, the derivative of weights . K u, or if `large` of the neo-Hookean forces' work,
/// for one of the constants that the medium stores.
void stiffness_work(const Device& device, const Medium<double>& medium, bool large, int constant,
                    const NodeField& u, const NodeField& weights, double* out);

/// The same for thermal_load, and one component of its stress.
void thermal_work(const Device& device, const Lattice& lattice, int component, const double* rise,
                  const NodeField& weights, double* out);

/// The transpose of thermal_load, as a function of the rise.
void thermal_load_transposed(const Device& device, const Lattice& lattice, const double* stress,
                             const double* weights, double* out);

/// The neo-Hookean forces' change for a change p of the displacement u, in double, and
/// *curvature = p . out.
void exact_tangent_product(const Device& device, const Medium<double>& medium, const double* u,
                           const double* p, double* out, double* curvature);

/// At each cell's centre: a scalar field's derivative along an axis, or with a negative one its
/// value. If `transposed`, from cells to nodes.
void filter_corners(const Device& device, const Lattice& lattice, int axis, bool transposed,
                    const double* in, double* out);

}  // namespace fieldgrad
