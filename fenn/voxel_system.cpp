#include "fenn/voxel_system.hpp"

#include <fmt/format.h>

#include <numeric>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/loops.hpp"
#include "kernels/text.hpp"
#include "kernels/vector_ops.hpp"
#include "kernels/voxel/level_ops.hpp"
#include "kernels/voxel/operators.hpp"

namespace fieldgrad {
namespace {

Grounding ground(const Device& device, const Lattice& lattice, const Supports& supports,
                 const std::vector<Convected>& convection) {
  Grounding grounding;
  for (int c = 0; c < std::ssize(supports); ++c)
    grounding.held.emplace_back(device, unknowns_of(supports, c, lattice.nodes.count()));
  SparseVector lumped;
  for (const Convected& surface : convection)
    lumped.add(surface.row_sums.unknowns, surface.row_sums.values);
  for (double& spring : lumped.values) spring = std::max(spring, 0.0);
  grounding.spring_unknowns = Array<Index>(device, lumped.unknowns);
  grounding.springs = Array<double>(device, lumped.values);
  return grounding;
}

Array<double> fill_constants(const Device& device, const Medium<double>& medium,
                             const CellMaterials& materials, bool by_phase, Index count) {
  Array<double> values(device, medium.stored_constants() * count);
  visit_law(medium.law, [&]<class Law>(Law) {
    for_each(
        device, count,
        FillConstants<Law>{materials, by_phase, medium.stored_constants(), count, values.data()});
  });
  return values;
}

}  // namespace

Medium<double> make_medium(const Device& device, const Body& body, const MaterialArrays& materials,
                           const Lattice& lattice) {
  const Storage& storage = body.storage();
  Medium<double> medium{lattice, storage.law, {}, {}, storage.proportional, storage.ratio};

  const Index cells = lattice.cells.count();
  if (!materials.modulus.empty() || !materials.poisson.empty()) {
    medium.values = fill_constants(device, medium, materials.view(), false, cells);
    return medium;
  }
  medium.values = fill_constants(
      device, medium, {.rows = materials.rows.data(), .plane_stress = materials.plane_stress}, true,
      materials.rows.size());
  if (!keeps_table(storage)) return by_cell(device, medium, materials.phase);
  medium.phase =
      materials.phase.empty() ? Array<PhaseIndex>::zeros(device, cells) : materials.phase;
  return medium;
}

Medium<double> by_cell(const Device& device, Medium<double> medium,
                       const Array<PhaseIndex>& phase) {
  const Index cells = medium.lattice.cells.count();
  const Array<double> table = medium.values;
  const Index phases = table.size() / medium.stored_constants();
  medium.values = Array<double>(device, medium.stored_constants() * cells);
  medium.phase = {};
  for (int k = 0; k < medium.stored_constants(); ++k) {
    for_each(device, cells,
             LookUp{phase.data(), table.data() + k * phases, medium.values.data() + k * cells});
  }
  return medium;
}

VoxelSystem::VoxelSystem(const Device& device, const Body& body, const Lattice& lattice,
                         const Supports& supports, const std::vector<Convected>& convection)
    : VoxelSystem(device, body, body.arrays().on(device), lattice, supports, convection) {}

VoxelSystem::VoxelSystem(const Device& device, const Body& body, const MaterialArrays& materials,
                         const Lattice& lattice, const Supports& supports,
                         const std::vector<Convected>& convection)
    : VoxelSystem(device, body, make_medium(device, body, materials, lattice), body.moduli(),
                  supports, convection) {
  materials_ = materials;
}

VoxelSystem::VoxelSystem(const Device& device, const Body& body, Medium<double> medium,
                         const Moduli& moduli, const Supports& supports,
                         const std::vector<Convected>& convection)
    : device_(device),
      modulus_(moduli.greatest),
      contrast_(moduli.contrast()),
      medium_(std::move(medium)),
      grounding_(ground(device, medium_.lattice, supports, convection)),
      multigrid_(device, medium_, modulus_, grounding_,
                 find_particles(body, moduli, medium_.lattice)),
      sums_(device, 1 + std::ssize(convection)) {
  for (const Convected& surface : convection) {
    const SparseRows& matrix = surface.matrix;
    convection_.push_back({{device, matrix.rows},
                           {device, matrix.starts},
                           {device, matrix.columns},
                           {device, matrix.entries}});
  }
}

void VoxelSystem::set_constants(Array<double> values) {
  medium_.values = std::move(values);
  multigrid_.refresh(medium_.values, grounding_);
}

void VoxelSystem::set_loads(Array<double> dense, const SparseVector& sparse,
                            std::optional<double> base) {
  dense_ = std::move(dense);
  sparse_unknowns_ = Array<Index>(device_, sparse.unknowns);
  sparse_values_ = Array<double>(device_, sparse.values);
  base_ = base;
}

Array<double> VoxelSystem::thermal_load(const Array<double>& rise) const {
  const Index cells = medium_.lattice.cells.count();
  const Array<double> stress(device_, medium_.law.strains() * cells);
  visit_law(medium_.law, [&]<class Law>(Law) {
    if constexpr (Law::components > 1)
      for_each(device_, cells, FillThermalStress<Law>{materials_.view(), cells, stress.data()});
  });
  Array<double> load(device_, medium_.unknowns());
  fieldgrad::thermal_load(device_, medium_.lattice, stress.data(), rise.data(), load.data());
  return load;
}

template <class T>
double VoxelSystem::product(const T* u, double* out, double& of_stiffness) {
  if (own_product_) {
    const Extents nodes = medium_.lattice.nodes;
    Shape shape{medium_.law.components(), nodes.y, nodes.x};
    if (medium_.law.dimension == 3) shape.insert(shape.begin() + 1, nodes.z);
    const Tensor given(device_, shape, type_of<T>());
    device_.backend().copy_within(given.data<T>(), u, given.bytes());
    const Var field = cast(given, Type::float64);
    const auto [forces, energy] = own_product_(field.value());
    device_.backend().copy_within(out, forces.template data<double>(), forces.bytes());
    of_stiffness = energy;
    return convection_.empty() ? energy : dot(field, forces).item();
  }
  fieldgrad::multiply(device_, medium_, u, out, sums_.data());
  for (std::size_t n = 0; n < convection_.size(); ++n) {
    const auto& [rows, starts, columns, entries] = convection_[n];
    reduce(device_, rows.size(),
           AddSparseProduct<T>{rows.data(), starts.data(), columns.data(), entries.data(), u, out},
           sums_.data() + 1 + n);
  }
  const std::vector<double> sums = sums_.to_vector();
  of_stiffness = sums.front();
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

double VoxelSystem::multiply(const float* p, double* q) {
  double unused = 0;
  return product(p, q, unused);
}

LinearSystem::Balance VoxelSystem::settle(const double* u, double* r, const double* expected,
                                          double factor) const {
  for_each(device_, sparse_values_.size(),
           ScatterAdd<double>{sparse_unknowns_.data(), sparse_values_.data(), -factor, r});
  return settle_residual(device_, medium_.law.components(), multigrid_.diagonal(), dense_.data(),
                         factor, u, r, expected);
}

LinearSystem::Balance VoxelSystem::residual(const double* u, double* r, const double* expected) {
  const double energy = product(u, r, stiffness_energy_);
  Balance balance = settle(u, r, expected);
  // A good conductor that is weakly cooled has nearly all of its energy in convection, which would
  // hide any error in its gradients.
  balance.energy =
      base_ ? *base_ + energy - 2 * balance.energy : std::max(stiffness_energy_, 1e-12 * energy);
  return balance;
}

bool VoxelSystem::energy_falls() const {
  return base_ || (dense_.empty() && sparse_values_.empty());
}

CgResult VoxelSystem::solve(const Array<double>& u, const SolverOptions& options,
                            const std::string& stage,
                            std::function<double(const Array<double>&)> derived_error) {
  return iterate(u, options, stage, base_ ? 2 : 1,
                 {.hidden_eigenvalue = 1 / contrast_,
                  .negligible_energy = base_ ? 1e-7 / contrast_ : 1e-12,
                  .derived_error = std::move(derived_error)});
}

CgResult VoxelSystem::solve_for_energy(const Array<double>& u, const SolverOptions& options,
                                       bool certain, const std::string& stage) {
  return iterate(u, options, stage, 2, {.hidden_eigenvalue = certain ? 1 / contrast_ : 1});
}

CgResult VoxelSystem::iterate(const Array<double>& u, const SolverOptions& options,
                              const std::string& stage, int power, CgOptions settings) {
  const auto reported = [power](double error) { return std::pow(error, power); };
  settings.tolerance = std::pow(options.tolerance, 1.0 / power);
  settings.euclidean = power == 1;
  settings.iterations = options.iterations;
  if (options.progress)
    settings.progress = [&](int iteration, double error) {
      options.progress({stage, iteration, reported(error)});
    };
  CgResult result = conjugate_gradient(device_, *this, multigrid_, u, settings);
  result.error = reported(result.error);
  if (result.converged) return result;
  throw ConvergenceError(
      fmt::format("no convergence ({}): after {} the estimated error is {:.2g}, above the "
                  "tolerance of {:g}, and {}; {}",
                  stage, counted(result.iterations, "iteration"), result.error, options.tolerance,
                  result.failure,
                  result.iterations == options.iterations
                      ? "raise [solver] iterations or tolerance"
                      : "raise [solver] tolerance, make negligible materials void, or look for a "
                        "part that can move"));
}

LinearSystem::Balance settle_residual(const Device& device, int components,
                                      const Array<Diagonal>& diagonal, const double* f,
                                      double factor, const double* u, double* r,
                                      const double* expected) {
  const Sums<3> sums = visit_components(components, f != nullptr, [&]<int C, bool Loaded>() {
    return reduce(
        device, diagonal.size(),
        SettleResidual<C, Loaded>{f, factor, u, expected, diagonal.data(), diagonal.size(), r});
  });
  return {sums.value[2], std::sqrt(sums.value[0]), std::sqrt(sums.value[1])};
}

}  // namespace fieldgrad
