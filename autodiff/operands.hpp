// Checks that every operation makes on its inputs.
#pragma once

#include <fmt/format.h>

#include <string_view>

#include "fieldgrad/autodiff/tape.hpp"

namespace fieldgrad {

/// Throws UsageError unless they share a device and a type.
inline void expect_alike(std::string_view operation, const Var& a, const Var& b) {
  if (&a.device().backend() != &b.device().backend() &&
      (a.device().is_cuda() || b.device().is_cuda())) {
    throw UsageError(fmt::format("{}: its inputs are on different devices, {} and {}", operation,
                                 a.device().name(), b.device().name()));
  }
  if (a.type() != b.type()) {
    throw UsageError(fmt::format("{}: its inputs hold {} and {}; use cast", operation,
                                 name_of(a.type()), name_of(b.type())));
  }
}

/// Throws UsageError unless it has that shape.
inline void expect_shape(std::string_view operation, const Var& x, const Shape& shape) {
  if (x && x.shape() == shape) return;
  throw UsageError(fmt::format("{}: an input has shape {}, but needs {}", operation,
                               x ? describe_shape(x.shape()) : "none", describe_shape(shape)));
}

}  // namespace fieldgrad
