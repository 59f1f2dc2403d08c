#include "fenn/tape/operators.hpp"

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/tensor/view.hpp"
#include "kernels/voxel/derivatives.hpp"
#include "kernels/voxel/operators.hpp"

namespace fieldgrad {
namespace {

double* entries(const Var& x) { return x.value().data<double>(); }

// Runs pass(out) on a new tensor.
template <class Pass>
Tensor written(const Device& device, const Shape& shape, const Pass& pass) {
  Tensor out(device, shape);
  pass(out.data<double>());
  return out;
}

Tensor forces_of(const TapedMedium& medium, const Var& constants, const Var& u) {
  return written(u.device(), u.shape(), [&](double* out) {
    const Medium<double> filled = medium.with(constants.value());
    if (medium.large) return internal_forces(u.device(), filled, entries(u), out, nullptr);
    multiply(u.device(), filled, entries(u), out);
  });
}

Tensor thermal_load_of(const Lattice& lattice, const Var& stress, const Var& rise) {
  return written(rise.device(), nodal_shape(lattice, lattice.dimension), [&](double* out) {
    thermal_load(rise.device(), lattice, entries(stress), entries(rise), out);
  });
}

Var filtered(const Lattice& lattice, int axis, bool transposed, const Var& x) {
  const auto pass = [lattice, axis](bool to_nodes) {
    return [=](const Tensor& in) {
      const Shape shape = to_nodes ? nodal_shape(lattice, 1) : Shape{lattice.cells.count()};
      return written(in.device(), shape, [&](double* out) {
        filter_corners(in.device(), lattice, axis, to_nodes, entries(in), out);
      });
    };
  };
  return apply_linear("cell filter", x, pass(transposed), pass(!transposed));
}

}  // namespace

Shape nodal_shape(const Lattice& lattice, int components) {
  if (lattice.dimension == 2) return {components, lattice.nodes.y, lattice.nodes.x};
  return {components, lattice.nodes.z, lattice.nodes.y, lattice.nodes.x};
}

Var work_by_constant(const TapedMedium& medium, const NodeField& u, const NodeField& weights) {
  const Device& device = medium.constants.device();
  const Medium<double> filled = medium.with(medium.constants.value());
  std::vector<Var> rows;
  for (int k = 0; k < filled.stored_constants(); ++k) {
    const Tensor work = written(device, {filled.lattice.cells.count()}, [&](double* out) {
      stiffness_work(device, filled, medium.large, k, u, weights, out);
    });
    rows.push_back(
        filled.phase.empty() ? work : Groups(filled.phase, medium.constants.shape()[1]).sum(work));
  }
  return stack(rows);
}

Var work_by_thermal_stress(const TapedMedium& medium, const Tensor& rise,
                           const NodeField& weights) {
  const Lattice& lattice = medium.outline.lattice;
  return written(rise.device(), medium.thermal_stress.shape(), [&](double* out) {
    for (int k = 0; k < triangle(lattice.dimension); ++k)
      thermal_work(rise.device(), lattice, k, entries(rise), weights,
                   out + k * lattice.cells.count());
  });
}

Var internal_forces(const TapedMedium& medium, const Var& u) {
  // The tangent is symmetric.
  const auto along_u = [medium, u](const Var& change) -> Var {
    if (!medium.large) return forces_of(medium, medium.constants, change);
    return written(u.device(), u.shape(), [&](double* out) {
      exact_tangent_product(u.device(), medium.with(medium.constants.value()), entries(u),
                            entries(change), out, nullptr);
    });
  };
  return record("internal forces", forces_of(medium, medium.constants, u),
                {{u, along_u, along_u},
                 {medium.constants,
                  [medium, u](const Var& gradient) {
                    return work_by_constant(medium, {entries(u)}, {entries(gradient)});
                  },
                  [medium, u](const Var& change) { return forces_of(medium, change, u); }}});
}

Var thermal_load(const TapedMedium& medium, const Var& rise) {
  const Lattice lattice = medium.outline.lattice;
  const Var stress = medium.thermal_stress;
  const auto to_rise = [=](const Var& gradient) {
    return written(rise.device(), rise.shape(), [&](double* out) {
      thermal_load_transposed(rise.device(), lattice, entries(stress), entries(gradient), out);
    });
  };
  return record(
      "thermal load", thermal_load_of(lattice, stress, rise),
      {{rise, to_rise, [=](const Var& change) { return thermal_load_of(lattice, stress, change); }},
       {stress,
        [=](const Var& gradient) {
          return work_by_thermal_stress(medium, rise.value(), {entries(gradient)});
        },
        [=](const Var& change) { return thermal_load_of(lattice, change, rise); }}});
}

Var at_centres(const Lattice& lattice, const Var& u, int component, int axis) {
  return filtered(lattice, axis, false, slice(u, 0, component, component + 1));
}

Var volume_load(const Lattice& lattice, const Var& density) {
  return filtered(lattice, -1, true, lattice.cell_volume() * density);
}

}  // namespace fieldgrad
