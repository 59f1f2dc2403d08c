#pragma once

#include <memory>

#include "fenn/folds.hpp"
#include "fenn/voxel_system.hpp"
#include "model/free_motions.hpp"
#include "solvers/newton.hpp"

namespace fieldgrad {

/// The equilibrium of a system whose medium is neo-Hookean, under a share of its loads. The linear
/// multigrid, turned with each cell, preconditions the tangent. It keeps references to all three.
class NeoHookeanBody final : public NonlinearSystem {
 public:
  NeoHookeanBody(VoxelSystem& system, const FreeMotions& free_motions,
                 const SolverOptions& options);
  ~NeoHookeanBody() override;

  double residual(const Array<double>& u, const Array<double>& r) override;
  CgResult solve_tangent(const Array<double>& u, const Array<double>& r, const Array<double>& step,
                         double tolerance) override;
  NewtonResult::Outcome judge(const Array<double>& u) override;

  /// Improves `change`, towards the solution of the tangent at u with the system's loads. The
  /// residual is in double, so that it reaches any tolerance.
  NewtonResult solve_linearised(const Array<double>& u, const Array<double>& change,
                                double tolerance);

 private:
  class FloatTangent;
  class Linearised;

  CgResult solve_last_tangent(const Array<double>& r, const Array<double>& step, double tolerance);

  VoxelSystem& system_;
  const FreeMotions& free_motions_;
  const Device& device_;
  const SolverOptions& options_;
  std::unique_ptr<FloatTangent> tangent_;
  std::optional<Folds> folds_;
  Array<double> sum_;
  const double* linearised_at_ = nullptr;  // By solve_linearised.
};

}  // namespace fieldgrad
