// One field's equations on the tape, on any discretisation.
#pragma once

#include "fieldgrad/physics/response.hpp"
#include "model/supports.hpp"
#include "physics/materials.hpp"

namespace fieldgrad {

/// The prescribed unknowns of a field on nodes, in the order of its supports.
class HeldValues : public Picker {
 public:
  /// It keeps a reference to the supports.
  HeldValues(Device device, const Supports& supports, std::size_t fixes, const Shape& shape);

  /// With the inputs of its fixes in place.
  Var prescribed(const std::vector<Given>& inputs);
  /// For each fix and component, the sum over what it is the first to prescribe.
  Var sum_by_fix(const Var& nodal) const;
  /// The nodes at which a fix is the first to prescribe its value, and all for a component.
  std::vector<Index> nodes_of(const Slot& slot) const;
  std::vector<Index> nodes_of(int component) const;

 private:
  Device device_;
  const Supports& supports_;
  Index fixes_, nodes_;
  Tensor stated_values_;
  // For the keys of fixes: their nodes, and their places among the supports.
  std::map<std::string, std::pair<Picker, Picker>> of_fixes_;
};

/// [component][axis], each on cells.
using CellGradient = std::vector<std::vector<Var>>;

/// For one set of inputs.
class FieldState {
 public:
  virtual ~FieldState() = default;

  virtual Var internal_forces(const Var& at) const = 0;
  Var imbalance(const Var& at) const;

  virtual const HeldValues& held() const = 0;
  /// Whether its nodes' positions are on the tape.
  virtual bool moves() const { return false; }
  virtual Shape cell_shape() const = 0;
  /// At the cells' centres. The first is zero in void.
  virtual CellGradient gradient() const = 0;
  virtual Var rise_at_centres() const = 0;

  std::vector<Given> inputs;
  TapedMedium medium;
  Var loads;       ///< With those of the ambient temperatures and the thermal strain. May be empty.
  Var prescribed;  ///< See HeldValues.
  Var rise;        ///< In temperature, if it strains the body.
  Var u;
};

/// Puts a solution on the tape. With the imbalance R(u, p) = 0 on the free unknowns,
/// du = -K^-1 dR, where dR is taken with u held. So R is recorded with the solution as a constant,
/// followed by the linear map -K^-1, and no iteration is. `invert` applies K^-1, and is told
/// whether it is for a backward pass.
Var record_solution(const FieldState& equations, const Tensor& u,
                    const std::function<Tensor(const Tensor&, bool)>& invert);

/// (component, cell): stress and strain, or heat flux and the temperature's gradient.
Var stress_of(const FieldState& state);
Var strain_of(const FieldState& state);

}  // namespace fieldgrad
