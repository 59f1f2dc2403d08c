#pragma once

#include <optional>

namespace fieldgrad {

/// The shape functions along each axis of a grid: see docs/basis.md.
struct Basis {
  /// The degree that C-HiDeNN's functions reproduce. Zero gives plain linear elements.
  int order = 0;
  /// How many cells a node's patch reaches to each side. It defaults to the order.
  std::optional<int> patch{};
  /// The radius of the kernel, in cells.
  double dilation = 20;
};

}  // namespace fieldgrad
