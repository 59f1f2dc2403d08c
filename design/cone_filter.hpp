#pragma once

#include <array>

#include "fieldgrad/autodiff/tape.hpp"
#include "kernels/array.hpp"
#include "kernels/design/design_ops.hpp"

namespace fieldgrad {

/// A blur of flat float64 fields, whose weights fall linearly to zero at a radius. They sum to one
/// over the cells of a mask, at its edges too. Other cells give and get nothing.
class ConeFilter {
 public:
  /// `radii` is the radius in cells along each axis. `mask` holds ones and zeros.
  ConeFilter(Extents cells, const std::array<double, 3>& radii, Tensor mask);

  /// The filter must outlive the tape.
  Var operator()(const Var& field) const;
  Tensor transposed(const Tensor& field) const;

 private:
  /// after * cone(before * field).
  Tensor convolved(const Tensor& before, const Tensor& field, const Tensor& after) const;

  Extents cells_, padded_;
  Index first_ = 0;
  Array<Tap> taps_;
  Array<double> embedded_;
  Tensor mask_, scale_;
};

}  // namespace fieldgrad
