#pragma once

#include <optional>

#include "fenn/tape/loads.hpp"
#include "fenn/voxel_system.hpp"
#include "fieldgrad/fenn/network.hpp"
#include "physics/field_state.hpp"

namespace fieldgrad {

/// For each unknown during an adjoint solve: the solution, the loss's gradient and its copy, and
/// about as much again on cells.
inline constexpr double tape_bytes = 6 * sizeof(double);

class VoxelState : public FieldState {
 public:
  Var internal_forces(const Var& at) const override;
  const HeldValues& held() const override;
  Shape cell_shape() const override;
  CellGradient gradient() const override;
  Var rise_at_centres() const override;
  /// Empty for that of linear elements.
  virtual StiffnessProduct own_product() const { return {}; }

  std::shared_ptr<TapedBody> body;
  Cooling cooling;
};

/// One field of a problem, its displacement or its temperature, on a device.
class TapedBody : public std::enable_shared_from_this<TapedBody> {
 public:
  TapedBody(Problem stated, VoxelModel checked, Device on, SolverOptions solver);
  TapedBody(const TapedBody&) = delete;
  TapedBody& operator=(const TapedBody&) = delete;

  /// `nodal_loads` and `rise` may be empty.
  VoxelState equations(const std::vector<Given>& inputs, const Var& nodal_loads, const Var& rise);

  /// One at the nodes that touch material, and zero at the others. Empty if all do.
  const Tensor& touching() const;

  const Problem problem;
  const VoxelModel model;
  const Device device;
  const SolverOptions options;
  const Shape shape;
  const MaterialLayer materials;
  HeldValues held;
  /// The last solution and adjoint solution.
  Tensor start, adjoint_start;

 private:
  std::optional<LoadLayer> loads_;
  mutable Tensor touching_;
};

/// The equilibrium of the equations, on the tape.
Var solve(const VoxelState& equations, Accuracy accuracy);

}  // namespace fieldgrad
