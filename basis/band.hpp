#pragma once

#include "fieldgrad/autodiff/tape.hpp"
#include "kernels/array.hpp"

namespace fieldgrad {

/// A banded matrix that acts along one axis of an array, as an operation of the tape: a convolution
/// whose filter may differ from place to place.
class Band {
 public:
  Band() = default;
  /// Each row has as many entries, from its first column. Those do not fall.
  Band(const Device& device, Index columns, const std::vector<int>& first,
       const std::vector<double>& entries);

  /// `axis` counts from the last: x is 0.
  Var operator()(const Var& x, int axis) const;
  /// It shares the storage.
  Band transposed() const;

 private:
  struct Rows {
    Array<int> first;
    Array<double> entries;
    int columns = 0;

    Tensor operator()(const Tensor& x, int axis) const;
  };

  Rows matrix_, transpose_;
};

}  // namespace fieldgrad
