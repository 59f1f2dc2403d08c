#pragma once

#include <map>
#include <string>

#include "fieldgrad/autodiff/tape.hpp"

namespace fieldgrad {

/// Values in float64 that take the place of a problem's own, by keys such as "material[0].E",
/// "material[1].orthotropic.G12", "fix[1].ux" or "load[0].traction[2]". Each is one number, or an
/// array on cells, or for a fix on nodes.
using Inputs = std::map<std::string, Var>;

/// This input adds forces, or for heat alone heat, on the nodes.
inline constexpr const char* nodal_loads_key = "nodal_loads";

/// On a mesh, this one moves the nodes. Its shape is (axis, node).
inline constexpr const char* positions_key = "positions";

/// Relative errors to aim for in place of the solver's tolerance, where they are not zero. An aim
/// that rounding puts out of reach is no failure if the tolerance is met.
struct Accuracy {
  double solution = 0, derivatives = 0;
};

}  // namespace fieldgrad
