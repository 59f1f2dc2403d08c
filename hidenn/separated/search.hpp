#pragma once

#include "hidenn/separated/quantity.hpp"

namespace fieldgrad::separated {

struct Search {
  /// They cover all stations, and are smallest where a quantity may change most.
  std::vector<Box> boxes;
  /// The worst that is left in any of them.
  Spread left;
};

/// Halves boxes, best first, by interval arithmetic. So it closes in on a feature of any width,
/// which sampling would miss.
Search search(const std::vector<const Quantity*>& quantities);

}  // namespace fieldgrad::separated
