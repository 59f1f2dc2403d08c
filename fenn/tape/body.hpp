#pragma once

#include <optional>

#include "fenn/tape/loads.hpp"

namespace fieldgrad {

/// For each unknown during an adjoint solve: the solution, the loss's gradient and its copy, and
/// about as much again on cells.
inline constexpr double tape_bytes = 6 * sizeof(double);

/// The equations of one field, for one set of inputs.
struct TapedState {
  std::shared_ptr<TapedBody> body;
  std::vector<Given> inputs;
  TapedMedium medium;
  TapedLoads loads;  ///< With that of the thermal strain.
  Var prescribed;    ///< In the order of the supports.
  Var rise;          ///< In temperature, if it strains the body.
  Var u{};

  Var internal_forces(const Var& at) const;
  Var imbalance(const Var& at) const;
};

/// One field of a problem, its displacement or its temperature, on a device.
class TapedBody : public std::enable_shared_from_this<TapedBody> {
 public:
  TapedBody(Problem stated, VoxelModel checked, Device on, SolverOptions solver);
  TapedBody(const TapedBody&) = delete;
  TapedBody& operator=(const TapedBody&) = delete;

  /// `nodal_loads` and `rise` may be empty.
  TapedState equations(const std::vector<Given>& inputs, const Var& nodal_loads, const Var& rise);

  /// For each fix and component, the sum over what it is the first to prescribe.
  Var sum_by_fix(const Var& nodal) const;
  /// The nodes at which a fix is the first to prescribe its value.
  std::vector<Index> nodes_of(const Slot& slot) const;
  /// One at the nodes that touch material, and zero at the others. Empty if all do.
  const Tensor& touching() const;

  const Problem problem;
  const VoxelModel model;
  const Device device;
  const SolverOptions options;
  const Shape shape;
  const MaterialLayer materials;
  /// The prescribed unknowns.
  const Picker held;
  /// The last solution and adjoint solution.
  Tensor start, adjoint_start;

 private:
  Var prescribed(const std::vector<Given>& inputs);

  Tensor stated_values_;
  std::optional<LoadLayer> loads_;
  // For the keys of fixes: their nodes, and their places among the supports.
  std::map<std::string, std::pair<Picker, Picker>> of_fixes_;
  mutable Tensor touching_;
};

/// The equilibrium of the equations, on the tape.
Var solve(const TapedState& equations, Accuracy accuracy);

/// (component, cell): stress and strain, or heat flux and the temperature's gradient.
Var stress_of(const TapedState& state);
Var strain_of(const TapedState& state);

}  // namespace fieldgrad
