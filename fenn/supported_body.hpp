#pragma once

#include "fenn/solved_state.hpp"
#include "fenn/voxel_system.hpp"
#include "model/voxel_model.hpp"

namespace fieldgrad {

/// A model on a device: its system with its loads, and what turns a solution into results.
///
/// Temperatures are solved for less an offset that lies among them, so that the tolerance applies
/// to their differences whatever the zero of the scale.
class SupportedBody {
 public:
  /// `rise` is the rise in temperature on nodes, if it strains the body.
  SupportedBody(const Device& device, const VoxelModel& model, const Array<double>& rise = {});

  const VoxelModel& model() const { return model_; }
  VoxelSystem& system() { return system_; }
  double offset() const { return offset_; }

  /// A field that holds the prescribed values, and zero elsewhere.
  Array<double> prescribed() const;

  /// For each fix, minus the sum of the residual over what it prescribes.
  Matrix reactions(const Array<double>& residual) const;

  /// Estimates their relative error from how far they are from balancing the loads. A slender body
  /// has far more energy in bending than its reactions suggest, so they converge after its fields.
  double reaction_error(const Array<double>& residual) const;

  /// Of the model's loads, convection apart, on u.
  double work(const Array<double>& u) const;

  std::shared_ptr<SolvedState> state(const Array<double>& u) const;

 private:
  const Device& device_;
  const VoxelModel& model_;
  VoxelSystem system_;
  double offset_;
  Array<double> rise_;
};

}  // namespace fieldgrad
