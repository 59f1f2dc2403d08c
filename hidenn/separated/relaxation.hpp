// Alternating least squares: the energy is minimised over one axis's factors at a time.
#pragma once

#include "hidenn/separated/system.hpp"

namespace fieldgrad::separated {

struct Relaxed {
  /// The fall of twice the potential energy, which is that of the squared error in energy.
  double gain = 0;
  int sweeps = 0;
};

/// Adds one term for each component, which is zero as yet.
void add_mode(const System& system, Sum& u);

/// Improves the terms from `first` on. `earned` is what they have gained already.
Relaxed relax(const System& system, Sum& u, Index first, double earned, double settled,
              const std::function<void()>& activity);

}  // namespace fieldgrad::separated
