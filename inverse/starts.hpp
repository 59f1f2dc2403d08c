#pragma once

#include "inverse/parameters.hpp"
#include "model/slots.hpp"

namespace fieldgrad {

/// Whether it is a stiffness or a conductivity that must be positive.
bool is_modulus(const Slot& slot);

/// Values of unknown constants that owe nothing to the ratios of their given starts: one material
/// everywhere, and then fibres in several directions. It is empty where one optimum is sure.
std::vector<std::vector<double>> plausible_starts(const Problem& problem,
                                                  const std::vector<Slot>& slots,
                                                  const std::vector<Parameter>& parameters);

}  // namespace fieldgrad
