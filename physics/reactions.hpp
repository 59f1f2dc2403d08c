// What supports do to a body, on any discretisation. A residual is the loads less the internal
// forces, of shape (component, node).
#pragma once

#include "fieldgrad/physics/results.hpp"
#include "model/restraint.hpp"
#include "model/supports.hpp"
#include "solvers/load_path.hpp"

namespace fieldgrad {

/// For each fix, the moment of its reactions about the centre of its nodes: about z alone in 2D.
/// Unless `u` is empty, the nodes are where it has moved them.
Matrix reaction_moments(const Device& device, const Supports& supports, std::size_t fixes,
                        const Array<double>& residual, const Array<double>& u,
                        const std::function<Eigen::Vector3d(Index)>& position_of);

/// Records a large deformation's curve, with a force and a displacement whose product is work.
class CurveRecorder {
 public:
  /// `gross_load` is the sum of the sizes of the loads' components.
  CurveRecorder(const Device& device, const Supports& supports, std::size_t fixes, Index nodes,
                double gross_load);

  /// `work` is that of the full loads on the displacement.
  void add(LoadStep step, const Array<double>& residual, double work);
  /// Sets the curve, and the figures of its last step.
  void finish(const LoadPath& path, SolveFigures& figures) const;

 private:
  const Device& device_;
  double gross_load_;
  double travel_ = 0;
  std::vector<Index> moved_;
  std::vector<double> motion_;
  std::vector<LoadStep> curve_;
};

}  // namespace fieldgrad
