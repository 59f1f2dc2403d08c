// The linear operators of a medium, each one pass on any device. Sums land in device memory.
#pragma once

#include "kernels/voxel/finishes.hpp"
#include "kernels/voxel/medium.hpp"

namespace fieldgrad {

/// out = K u.
template <class T>
void multiply(const Device& device, const Medium<T>& medium, const T* u, T* out);

/// out = K u and *energy = u . K u, computed in double from a field in float or double.
template <class Stored>
void multiply(const Device& device, const Medium<double>& medium, const Stored* u, double* out,
              double* energy);

/// See Relax. `sum` may be null.
void relax(const Device& device, const Medium<float>& medium, const Relaxation& step, double* sum);

/// Gives each node the sum of a value over its cells.
void sum_around_nodes(const Device& device, const Lattice& lattice, const float* of_cells,
                      Diagonal* out);

/// out = -K times the field whose gradient, [component][axis], is uniform.
void gradient_load(const Device& device, const Medium<double>& medium,
                   const double (&gradient)[3][3], double* out);

/// The load of a rise in temperature on nodes. `stress` is that of one degree: [component][cell].
void thermal_load(const Device& device, const Lattice& lattice, const double* stress,
                  const double* rise, double* out);

/// The internal forces of a neo-Hookean solid, and *work = u . out. NaN if a cell is inverted.
void internal_forces(const Device& device, const Medium<double>& medium, const double* u,
                     double* out, double* work);

/// See LineariseCell. Moduli are divided by `modulus`.
void linearise_cells(const Device& device, const Medium<double>& medium, double modulus,
                     const double* u, float* tangent, float* corotated);

/// The forces' change for a change p of the displacement u, computed in float, and *curvature =
/// p . out. `cells` holds the tangent's constants from linearise_cells.
void tangent_product(const Device& device, const Lattice& lattice, const float* cells,
                     const float* u, const float* p, double* out, double* curvature);

}  // namespace fieldgrad
