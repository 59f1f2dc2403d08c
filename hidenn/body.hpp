#pragma once

#include "fieldgrad/physics/options.hpp"
#include "hidenn/energy.hpp"
#include "hidenn/loads.hpp"
#include "physics/field_state.hpp"

namespace fieldgrad {

class MeshBody;

class MeshState final : public FieldState {
 public:
  Var internal_forces(const Var& at) const override;
  const HeldValues& held() const override;
  bool moves() const override { return !energy.positions.is_constant(); }
  Shape cell_shape() const override;
  CellGradient gradient() const override;
  Var rise_at_centres() const override;

  /// The strain energy less the work of the loads, with that of convection. It leaves out the part
  /// of a thermal strain's energy that does not depend on the displacement.
  Var potential_energy(const Var& at) const;
  /// The same equations off the tape.
  MeshState constant() const;

  std::shared_ptr<MeshBody> body;
  StrainEnergy energy;
  Var applied;  ///< See MeshLoads.
  std::vector<MeshConvection> convection;
  /// Orthonormal: the rigid motions that no support stops.
  std::vector<Var> free_motions;
};

/// One field of a problem on a mesh, on a device.
class MeshBody : public std::enable_shared_from_this<MeshBody> {
 public:
  /// Throws InputError.
  MeshBody(Problem stated, std::shared_ptr<const Topology> checked, bool solid, Device on,
           SolverOptions solver, const Composition* within);
  MeshBody(const MeshBody&) = delete;
  MeshBody& operator=(const MeshBody&) = delete;

  /// All but `inputs` may be empty, for none or for the mesh's own.
  MeshState equations(const std::vector<Given>& inputs, const Var& moved, const Var& nodal_loads,
                      const Var& rise);
  /// The same, with nothing but its strain energy.
  MeshState materials_of(const std::vector<Given>& inputs, const Var& moved);

  Var prescribed(const std::vector<Given>& all, const Var& moved);

  /// The largest among the expressions of its loads and materials: see quadrature.hpp.
  double quadrature_error(const Positions& at) const;

  /// The solid cells, with one point or with enough for their volumes and thermal loads.
  const Region& centres() const;
  const Region& cells() const;

  const Problem problem;
  const std::shared_ptr<const Topology> topology;
  const Device device;
  const SolverOptions options;
  const MeshModel model;
  const Shape shape;
  const Tensor positions;
  const MaterialLayer materials;
  const LoadIntegrals loads;
  HeldValues held;
  /// The last solution, and what its solver took.
  Tensor start;
  int iterations = 0;
  double error = 0;

 private:
  // A material's value that is an expression of the position, and the cells that it fills.
  struct Graded {
    Slot slot;
    Region region;
  };

  std::vector<Given> with_graded(std::vector<Given> inputs, const Var& at) const;
  std::vector<Var> free_motions(const Var& at) const;
  Var thermal_load(const MeshState& state) const;

  std::shared_ptr<const Elements> elements_;
  std::vector<Graded> graded_;
  mutable std::optional<Region> centres_, cells_;
  // Without inputs, and at the mesh's own positions.
  std::optional<MeshState> stated_materials_;
  std::optional<MeshLoads> stated_loads_;
};

}  // namespace fieldgrad
