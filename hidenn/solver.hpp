#pragma once

#include "hidenn/body.hpp"
#include "solvers/load_path.hpp"

namespace fieldgrad {

/// For each unknown, whether a solver finds it.
std::vector<bool> free_unknowns(const MeshBody& body);

/// Throws InputError if the loads drive a motion that no support stops.
void check_balance(const MeshState& equations);

/// The equilibrium of some equations, on the tape. `step_taken` sees the steps of a large
/// deformation; with a `path`, it sets that, and returns the last step of one that ends early.
Var solve(const MeshState& given, Accuracy accuracy, const StepTaken& step_taken = {},
          LoadPath* path = nullptr);

}  // namespace fieldgrad
