#pragma once

#include "inverse/observations.hpp"

namespace fieldgrad {

/// One experiment on its specimen. Its data are the field's values, and then the reactions.
class LoadCase {
 public:
  /// Throws InputError. `index` is the experiment's place among all.
  LoadCase(const Problem& shared, const Experiment& experiment, int index, MakeSpecimen make);

  /// With the experiment's own fixes and loads, and zero where a fix takes measured values.
  const Problem& problem() const { return problem_; }
  Specimen& specimen() const { return *specimen_; }
  const Observations& observations() const { return observations_; }
  /// That of what was measured, as for Sources.
  const std::string& measured_key() const { return measured_key_; }
  Index data_size() const { return observations_.data().size() + std::ssize(reactions_); }

  /// An unknown's key within `problem`. It is empty if the unknown is another experiment's.
  std::string local_key(const std::string& key) const;

  /// The root mean square of the field's values about their means, and the largest reaction.
  double spread() const;
  double largest_reaction() const;
  void set_noise(double of_field, double of_reactions);

  /// `unknowns` has the problem's keys. `noise` is as for FitModel.
  Var residuals(Method method, const Inputs& unknowns, const Var& noise, Accuracy accuracy);
  double signal(Method method, const Inputs& unknowns);

  /// Whether a load acts, or a reaction is measured.
  bool has_forces() const { return !problem_.loads.empty() || nodal_loads_ || !reactions_.empty(); }
  /// Whether the field is measured wherever it is free.
  bool is_complete() const;
  /// Throws InputError unless the points lie on nodes.
  void prepare_equilibrium();

  /// With those that the data give.
  Inputs all_inputs(const Inputs& unknowns) const {
    return with_data(unknowns, supports_, observations_.data());
  }
  Comparison compare(const Inputs& unknowns);
  /// Throws InputError if the reactions have the wrong sign for any material.
  void check_signs(const Inputs& unknowns);

  OptimiserState state() const;
  void restore(const OptimiserState& state);

 private:
  /// For the keys of fixes, the maps from the data to their values.
  using Supports = std::map<std::string, SparseMap>;

  Supports measured_supports(const Specimen& specimen, const std::vector<Slot>& slots);
  Inputs with_data(Inputs inputs, const Supports& supports, const Var& data) const;
  void place_reactions(const Measured& measured);
  void find_rigid_motions(bool all);
  Var without_rigid_motion(Var residuals) const;
  Var predicted_reactions(const Var& imbalance) const;

  std::string prefix_;  // Of this experiment's keys.
  std::string measured_key_;
  std::size_t shared_fixes_, shared_loads_;
  MakeSpecimen make_;
  std::vector<Slot> measured_slots_;
  Problem problem_;
  std::unique_ptr<Specimen> specimen_;
  Observations observations_;
  Supports supports_;
  Tensor nodal_loads_;
  std::vector<double> reactions_;
  std::vector<double> reaction_nodes_;  // How many each is summed over.
  SparseMap reaction_sums_;
  std::vector<Var> rigid_;  // Orthonormal.
  double noise_ = 1, reaction_noise_ = 1;

  // For the equilibrium method: the specimen that is also held at all measured values.
  std::unique_ptr<Specimen> held_;
  Supports held_supports_;
  SparseMap held_rows_;
};

}  // namespace fieldgrad
