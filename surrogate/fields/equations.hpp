// The part of the loss that needs no solutions: the energy, and the Galerkin residual.
#pragma once

#include "surrogate/fields/data.hpp"

namespace fieldgrad::surrogate {

/// With L L^T the stiffness in the middle of the ranges, residuals are measured as L^-1 r, which is
/// about the error in energy. Without data, the network's outputs are L^T u too. Each term is then
/// nearly a sphere, where in nodal values it has the stiffness's condition number or its square.
class Equations {
 public:
  static constexpr Index most_unknowns = 20'000;

  /// It keeps the equations of each row of `table`.
  /// With data, the network's outputs are those `entries` of the model. Throws InputError.
  Equations(Sampler& sampler, const Model& model, const NdArray& table, LossWeights weights,
            const std::vector<Index>& entries, const Device& host);
  Equations(const Equations&) = delete;
  Equations& operator=(const Equations&) = delete;
  ~Equations();

  /// How many samples' equations are worth keeping at that size.
  static Index most_samples(const Model& model);
  /// The outputs that the network needs.
  Index width() const;

  /// Its value is that of the residual's term for both weights, as the least energy is not known.
  Var operator()(const Var& found, Batch batch) const;
  /// What the outputs mean, for a sample with those parameters and equations.
  Var nodal_values(std::span<const float> found, Row row, const FieldState& equations) const;

 private:
  class Parts;

  std::unique_ptr<const Parts> parts_;
};

}  // namespace fieldgrad::surrogate
