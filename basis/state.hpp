#pragma once

#include "basis/loads.hpp"
#include "basis/stiffness.hpp"
#include "fenn/tape/body.hpp"

namespace fieldgrad {

/// The equations of a C-HiDeNN space. Those of its linear elements precondition them.
class BasisState final : public VoxelState {
 public:
  BasisState(std::shared_ptr<TapedBody> of, const std::shared_ptr<const BasisSpace>& space,
             Inputs given);

  Var internal_forces(const Var& at) const override;
  bool moves() const override;
  CellGradient gradient() const override;
  StiffnessProduct own_product() const override;

  BasisStiffness stiffness;
  std::optional<BasisLoads> integrated;
};

}  // namespace fieldgrad
