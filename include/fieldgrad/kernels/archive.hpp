#pragma once

#include <map>
#include <string>

#include "fieldgrad/kernels/ndarray.hpp"

namespace fieldgrad {

/// Named arrays and texts, such as a network's weights or an optimiser's state.
struct Archive {
  std::map<std::string, NdArray> arrays{};
  std::map<std::string, std::string> metadata{};
};

}  // namespace fieldgrad
