#include <numeric>

#include "basis/state.hpp"
#include "design/structure.hpp"
#include "fenn/voxel_system.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/hidenn/convolution.hpp"
#include "kernels/dot.hpp"
#include "kernels/loops.hpp"
#include "kernels/tensor/view.hpp"
#include "kernels/vector_ops.hpp"
#include "kernels/voxel/derivatives.hpp"

namespace fieldgrad {
namespace {

// With its constants cell by cell, so that each cell's can be scaled.
Medium<double> full_medium(const Device& device, const Body& body) {
  const Medium<double> medium =
      make_medium(device, body, body.arrays().on(device), body.geometry().lattice());
  return medium.phase.empty() ? medium : by_cell(device, medium, medium.phase);
}

// Null for linear elements.
std::shared_ptr<const BasisState> equations_of(const Problem& problem, const Basis& basis,
                                               const Device& device) {
  if (basis.order == 0) return nullptr;
  BasisNetwork network(problem, basis, device);
  const Response at_rest = network.at(Tensor::full(device, network.nodal_shape(), 0));
  return std::dynamic_pointer_cast<const BasisState>(at_rest.solid ? at_rest.solid : at_rest.heat);
}

// The stiffness of the load cases that have the same supports.
class ScaledStiffness {
 public:
  ScaledStiffness(const Device& device, const VoxelModel& model, double floor,
                  std::shared_ptr<const BasisState> basis)
      : device_(device),
        basis_(std::move(basis)),
        full_(full_medium(device, model.body)),
        constants_(as_tensor(device, full_.values,
                             {full_.stored_constants(), full_.lattice.cells.count()})),
        system_(device, model.body, full_,
                {model.body.moduli().greatest, floor * model.body.moduli().least}, model.supports,
                model.convection) {}

  VoxelSystem& system() { return system_; }

  void scale(const Tensor& factors) {
    system_.set_constants(as_array((Var(constants_) * factors).value()));
    if (!basis_) return;
    BasisState scaled = *basis_;
    scaled.stiffness.constants = scaled.stiffness.constants * factors;
    system_.set_product(scaled.own_product());
  }

  // u . K u of each cell at its full stiffness.
  Var energies(const Array<double>& u) const {
    if (basis_) {
      const Tensor field = as_tensor(device_, u, basis_->u.shape());
      return sum(basis_->stiffness.constants * basis_->stiffness.work(field, field), 0);
    }
    Var total;
    for (int k = 0; k < full_.stored_constants(); ++k) {
      const Tensor work(device_, {full_.lattice.cells.count()});
      stiffness_work(device_, full_, false, k, {u.data()}, {u.data()}, work.data<double>());
      accumulate(total, row(constants_, k) * work);
    }
    return total;
  }

 private:
  Device device_;
  std::shared_ptr<const BasisState> basis_;
  Medium<double> full_;
  Tensor constants_;
  VoxelSystem system_;
};

class VoxelStructure final : public Structure {
 public:
  VoxelStructure(const DesignModel& design, const Device& device)
      : design_(design), device_(device) {
    for (const DesignModel::Case& own : design.cases) {
      const VoxelModel& model = own.models.main();
      const auto basis = equations_of(own.problem, design.basis, device);
      stiffnesses_.try_emplace(own.same_as, device, model, design.outline.floor, basis);
      dense_loads_.push_back(basis ? as_array(basis->integrated->applied.value())
                                   : model.loads.dense.on(device));
      sparse_loads_.push_back(basis ? SparseVector() : model.loads.sparse);
      if (!dense_loads_.back().empty()) model.free_motions.remove_from(device, dense_loads_.back());
    }
  }

  void set_factors(const Tensor& factors) override {
    for (auto& [first, stiffness] : stiffnesses_) stiffness.scale(factors);
  }

  Compliance compliance(std::size_t load_case, const Tensor& start, const Effort& effort) override {
    const SparseVector& sparse = sparse_loads_[load_case];
    ScaledStiffness& stiffness = stiffnesses_.at(design_.cases[load_case].same_as);
    VoxelSystem& system = stiffness.system();
    system.set_loads(dense_loads_[load_case], sparse);
    const Tensor solution =
        start ? start.clone() : Tensor::full(device_, {system.medium().unknowns()}, 0);
    const Array<double> u = as_array(solution);
    const CgResult result = system.solve_for_energy(u, effort.solver, effort.certain, "compliance");

    // f . u + r . u is 2 f . u - u . K u, whose error is the square of the field's.
    const std::vector<double> loaded = gather(device_, u, sparse.unknowns);
    const double value =
        std::inner_product(loaded.begin(), loaded.end(), sparse.values.begin(), 0.0) +
        dot(device_, dense_loads_[load_case], u) + dot(device_, result.residual, u);
    return {value, (-stiffness.energies(u)).value(), solution, result.iterations};
  }

 private:
  const DesignModel& design_;
  Device device_;
  std::map<std::size_t, ScaledStiffness> stiffnesses_;
  std::vector<Array<double>> dense_loads_;
  std::vector<SparseVector> sparse_loads_;
};

}  // namespace

std::unique_ptr<Structure> make_voxel_structure(const DesignModel& model, const Device& device) {
  return std::make_unique<VoxelStructure>(model, device);
}

}  // namespace fieldgrad
