// The stiffness of a C-HiDeNN space: separable convolutions to quadrature points, the material's
// law there, and their transposes.
#pragma once

#include "basis/space.hpp"

namespace fieldgrad {

struct BasisStiffness {
  std::shared_ptr<const BasisSpace> space;
  LawKind law;
  /// (constant, cell), with any thickness in them.
  Var constants;
  Positions positions;

  /// On the tape, for the field, the constants and the positions.
  Var operator()(const Var& u) const;
  Tensor product(const Tensor& u) const;
  /// In the shape of the constants: the derivative of v . K u for each.
  Tensor work(const Tensor& u, const Tensor& v) const;

 private:
  Var shift(const Tensor& u, const Tensor& v, int axis) const;
};

}  // namespace fieldgrad
