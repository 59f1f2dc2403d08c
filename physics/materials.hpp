#pragma once

#include "autodiff/indexing.hpp"
#include "model/composition.hpp"
#include "physics/inputs.hpp"

namespace fieldgrad {

/// A medium whose constants are on the tape.
struct TapedMedium {
  /// Without its values.
  Medium<double> outline;
  /// Whether the law is neo-Hookean.
  bool large = false;
  /// (stored constant, cell), or if the outline has phases (constant, phase).
  Var constants{};
  /// For thermoelasticity, the stress that would undo one degree: (component, cell).
  Var thermal_stress{};
  Moduli moduli{};

  /// The medium with those values.
  Medium<double> with(const Tensor& values) const;
  /// One of the law's constants in each cell.
  Var on_cells(int constant) const;
};

/// Turns the values of a body's materials, some of them inputs, into its law's constants.
class MaterialLayer {
 public:
  /// It keeps references to the first three. A mesh has no lattice.
  MaterialLayer(const Problem& problem, const Composition& body, const Device& device,
                const Lattice& lattice = {});

  /// Throws InputError for values that no material can have.
  TapedMedium operator()(const std::vector<Given>& inputs) const;

  /// Zeroes an array on cells where they are not solid.
  Var within_solid(const Var& of_cells) const;

 private:
  /// A property of the isotropic materials: by phase, or by cell if it varies within one.
  struct Property {
    Var values;
    bool by_cell = false;
  };

  template <class Holds>
  Tensor table(const Holds& of_phase) const;
  Var on_cells(const Var& of_phases) const;
  Property property(const MaterialProperty& which, const std::vector<Given>& inputs) const;
  /// The anisotropic phases' matrices, and below them their thermal stresses.
  Var tensors(const std::vector<Given>& inputs) const;

  const Problem& problem_;
  const Composition& body_;
  const Device& device_;
  Lattice lattice_;
  MaterialArrays arrays_;  // On the device.
  Groups phases_;
};

}  // namespace fieldgrad
