#pragma once

#include <string>
#include <vector>

#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad {

/// Values measured at scattered positions, as image or volume correlation gives them.
struct Points {
  /// float64 of shape (points, dimension).
  NdArray positions{};
  /// float64 of shape (points, components). NaN marks a component that was not measured.
  NdArray values{};
  /// For messages. It may be empty.
  std::string file{};
  /// Of each point in the file, from 1. It may be empty.
  std::vector<Index> lines{};
  /// How many points failed, and were left out.
  Index dropped = 0;
  /// Sentences for the user, such as which columns were taken.
  std::vector<std::string> notes{};
};

}  // namespace fieldgrad
