#pragma once

#include "fieldgrad/hidenn/separated.hpp"

namespace fieldgrad {

struct SeparatedJob {
  struct Slice {
    int axis;
    double position;
  };

  SeparatedOptions options;
  /// (point, axis). It may be empty.
  NdArray probes;
  std::vector<Slice> slices;
  /// Whether to write the fields on the whole grid.
  bool expand = false;
};

}  // namespace fieldgrad
