#pragma once

#include "fieldgrad/autodiff/tape.hpp"
#include "hidenn/topology.hpp"
#include "kernels/mesh/elements.hpp"

namespace fieldgrad {

/// Some of a mesh's cells on a device, in an order that keeps neighbours together.
std::shared_ptr<const Elements> lay_out(const Device& device, const Topology& topology,
                                        const std::function<bool(Index)>& takes);

/// The strain energy of a mesh's elements as a function of the values on its nodes, on the tape.
struct StrainEnergy {
  std::shared_ptr<const Elements> elements;
  LawKind law;
  bool large = false;
  Quadrature rule{};
  Var positions;  ///< (axis, node)
  Var constants;  ///< (constant, cell)

  /// One pass gives the energy and its gradients for the values and the positions.
  Var operator()(const Var& values) const;
  /// Its gradient for the values.
  Var forces(const Var& values) const;
  /// Their change for a change of the values, off the tape.
  Tensor tangent_product(const Tensor& values, const Tensor& change) const;
};

}  // namespace fieldgrad
