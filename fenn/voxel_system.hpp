#pragma once

#include <optional>
#include <string>

#include "fenn/multigrid.hpp"
#include "fieldgrad/kernels/tensor.hpp"
#include "fieldgrad/physics/options.hpp"
#include "model/loads.hpp"
#include "model/supports.hpp"

namespace fieldgrad {

/// Whether a medium of this body keeps a table by phase, and not its constants cell by cell.
inline bool keeps_table(const Storage& storage) {
  return !storage.law.isotropic && storage.varying == 0;
}

/// A body's constants on the device that `materials` is on.
Medium<double> make_medium(const Device& device, const Body& body, const MaterialArrays& materials,
                           const Lattice& lattice);

/// From a medium whose values are a table by phase. An empty `phase` stands for the first.
Medium<double> by_cell(const Device& device, Medium<double> medium, const Array<PhaseIndex>& phase);

/// From a field to its forces, convection included, and its doubled energy without convection.
using StiffnessProduct = std::function<std::pair<Tensor, double>(const Tensor&)>;

/// A linear problem on a device: the stiffness of a body with its supports and convection, the
/// multigrid that goes with it, and loads, which may change between solves.
class VoxelSystem final : public LinearSystem {
 public:
  VoxelSystem(const Device& device, const Body& body, const Lattice& lattice,
              const Supports& supports, const std::vector<Convected>& convection = {});

  /// With other constants than the body's own. It then has no `materials` or `thermal_load`.
  VoxelSystem(const Device& device, const Body& body, Medium<double> medium, const Moduli& moduli,
              const Supports& supports, const std::vector<Convected>& convection);

  const Device& device() const { return device_; }
  double modulus() const { return modulus_; }
  double contrast() const { return contrast_; }
  const MaterialArrays& materials() const { return materials_; }
  const Medium<double>& medium() const { return medium_; }
  Multigrid& multigrid() { return multigrid_; }
  const Multigrid& multigrid() const { return multigrid_; }

  /// Replaces the medium's values, within the moduli that it was made with.
  void set_constants(Array<double> values);

  /// `dense` is on the device, and may be empty. With a `base`, the loads stand for a uniform
  /// strain of that doubled energy, and errors are measured against that of the whole field.
  void set_loads(Array<double> dense, const SparseVector& sparse, std::optional<double> base = {});

  /// Unless it is empty, it takes the place of the linear elements, which then only precondition.
  void set_product(StiffnessProduct product) { own_product_ = std::move(product); }

  /// The load of a rise in temperature on the nodes.
  Array<double> thermal_load(const Array<double>& rise) const;

  /// Improves u, which holds the prescribed values. Throws ConvergenceError.
  /// With a `base`, the tolerance is for the energy, whose error is the square of the field's.
  CgResult solve(const Array<double>& u, const SolverOptions& options, const std::string& stage,
                 std::function<double(const Array<double>&)> derived_error = {});

  /// The same, where the tolerance is for the energy alone. Unless `certain`, the estimate of the
  /// error does not allow for soft modes that are still hidden.
  CgResult solve_for_energy(const Array<double>& u, const SolverOptions& options, bool certain,
                            const std::string& stage);

  /// u . K u without convection, for the last u whose residual was taken.
  double stiffness_energy() const { return stiffness_energy_; }

  /// Turns r, which holds the internal forces of u, into `factor` times the loads less those.
  /// The energy that it returns is the dense loads' work, f . u.
  Balance settle(const double* u, double* r, const double* expected, double factor = 1) const;

  double multiply(const float* p, double* q) override;
  Balance residual(const double* u, double* r, const double* expected) override;
  bool energy_falls() const override;

 private:
  struct SparseMatrix {
    Array<Index> rows, starts, columns;
    Array<double> entries;
  };

  VoxelSystem(const Device& device, const Body& body, const MaterialArrays& materials,
              const Lattice& lattice, const Supports& supports,
              const std::vector<Convected>& convection);

  /// The tolerance is for that power of the field's error.
  CgResult iterate(const Array<double>& u, const SolverOptions& options, const std::string& stage,
                   int power, CgOptions settings);

  template <class T>
  double product(const T* u, double* out, double& of_stiffness);

  Device device_;
  double modulus_, contrast_;
  MaterialArrays materials_;
  Medium<double> medium_;
  Grounding grounding_;
  Multigrid multigrid_;
  std::vector<SparseMatrix> convection_;
  StiffnessProduct own_product_;
  Array<double> dense_;
  Array<Index> sparse_unknowns_;
  Array<double> sparse_values_;
  std::optional<double> base_;
  Array<double> sums_;
  double stiffness_energy_ = 0;
};

/// See SettleResidual. `f` may be null. The energy that it returns is f . u.
LinearSystem::Balance settle_residual(const Device& device, int components,
                                      const Array<Diagonal>& diagonal, const double* f,
                                      double factor, const double* u, double* r,
                                      const double* expected);

}  // namespace fieldgrad
