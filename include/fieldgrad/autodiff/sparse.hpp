#pragma once

#include <memory>
#include <vector>

#include "fieldgrad/autodiff/tape.hpp"

namespace fieldgrad {

/// A fixed sparse matrix on a device, as an operation of the tape.
class SparseMap {
 public:
  struct Entry {
    Index row, column;
    double value = 1;
  };

  SparseMap() = default;
  /// Entries may come in any order, and add up where they share a place.
  SparseMap(const Device& device, Index rows, Index columns, const std::vector<Entry>& entries);

  /// Multiplies along the last axis.
  Var operator()(const Var& x) const;
  /// It shares the storage.
  SparseMap transposed() const;

 private:
  struct Rows;

  std::shared_ptr<const Rows> matrix_, transpose_;
};

}  // namespace fieldgrad
