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
  const VoxelSystem& system() const { return system_; }
  double offset() const { return offset_; }

  /// A field that holds the prescribed values, and zero elsewhere.
  Array<double> prescribed() const;

  /// For each fix, minus the sum of the residual over what it prescribes. Where equilibrium alone
  /// decides a reaction, under that share of the loads, it is taken from there, and is exact.
  Matrix reactions(const Array<double>& residual, double load_factor = 1) const;

  /// The same after a linear solve. If all that drives the body is the motion of one fix against
  /// another, the force between them comes from the energy, which has twice the field's digits.
  Matrix linear_reactions(const Array<double>& residual) const;

  /// For each fix, the moment of its reactions about the centre of its nodes: about z alone in 2D.
  /// Unless `u` is empty, the nodes are where it has moved them.
  Matrix reaction_moments(const Array<double>& residual, const Array<double>& u = {}) const;

  /// Estimates the reactions' relative error from how far they are from balancing the loads. A
  /// slender body has far more energy in bending than its reactions suggest, so they converge after
  /// its fields.
  double reaction_error(const Array<double>& residual) const;

  /// Of the model's loads, convection apart, on u.
  double work(const Array<double>& u) const;

  std::shared_ptr<SolvedState> state(const Array<double>& u) const;

 private:
  struct Plates {
    int component;
    int fixes[2];
    double travel;  ///< Of the second against the first.
  };

  bool is_determinate(int component) const;
  std::optional<Plates> find_plates() const;

  const Device& device_;
  const VoxelModel& model_;
  VoxelSystem system_;
  double offset_;
  Array<double> rise_;
  Array<double> dense_loads_;  // The model's, on the device.
  std::optional<Plates> plates_;
};

}  // namespace fieldgrad
