#include "basis/state.hpp"

#include <fmt/format.h>

#include <numeric>

#include "autodiff/operands.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "hidenn/grading.hpp"
#include "kernels/tensor/extremes.hpp"

namespace fieldgrad {
namespace {

// It takes them out of the inputs.
Positions positions_in(Inputs& inputs, const BasisSpace& space) {
  Positions positions = space.positions;
  for (int d = 0; d < std::ssize(positions); ++d) {
    const std::string key = fmt::format("{}.{}", positions_key, "xyz"[d]);
    const auto given = inputs.extract(key);
    if (given.empty()) continue;
    expect_shape(key, given.mapped(), positions[d].shape());
    expect_alike(key, given.mapped(), positions[d]);
    positions[d] = given.mapped();
    for (const PointSet& slab : space.slabs) {
      if (const Extremes range = extremes_of(slab.jacobian(positions, d).value());
          range.check != 0 || !(range.least > 0))
        throw InputError(
            key +
            " folds the axis; the positions must rise, and their spacing must change gradually");
    }
  }
  if (inputs.contains(positions_key))
    throw UsageError("on a grid, give positions.x, positions.y or positions.z");
  return positions;
}

}  // namespace

BasisState::BasisState(std::shared_ptr<TapedBody> of,
                       const std::shared_ptr<const BasisSpace>& space, Inputs given) {
  body = std::move(of);
  const Problem& problem = body->problem;
  const Grid& grid = body->model.body.geometry().grid();
  const LawKind law = body->model.body.storage().law;
  stiffness = {space, law, {}, positions_in(given, *space)};
  inputs = place_inputs(problem, grid.cell_shape(), grid.node_shape(), body->device, given);
  const std::vector<Given> of_materials = inputs_of(inputs, Slot::Part::material, law.solid);
  for (const Given& input : of_materials) {
    if (!space->grading.empty() && is_graded(value_at(problem, input.slot)))
      throw UsageError(input.slot.key +
                       " is a formula, which a basis takes between the cells' centres too; give "
                       "the problem a number, or an array, to replace");
  }
  medium = body->materials(of_materials);
  std::vector<Var> constants(law.constants());
  for (int k = 0; k < law.constants(); ++k) constants[k] = medium.on_cells(k);
  stiffness.constants = stack(constants) * (law.dimension == 2 ? problem.thickness : 1);
  prescribed = body->held.prescribed(inputs_of(inputs, Slot::Part::fix, law.solid));

  integrated.emplace(problem, body->model.body, *space, stiffness.positions,
                     inputs_of(inputs, Slot::Part::load, law.solid));
  loads = integrated->applied;
  if (const Var nodal = input_at(given, nodal_loads_key)) {
    expect_shape(nodal_loads_key, nodal, body->shape);
    loads = loads + nodal;
  }
  for (const BasisLoads::Cooled& surface : integrated->cooled) {
    loads = loads + surface.ambient;
    const std::vector<double> sums =
        surface.loss(Tensor::full(body->device, body->shape, 1)).value().to_vector();
    std::vector<Index> all(sums.size());
    std::iota(all.begin(), all.end(), 0);
    cooling.for_solver.push_back({surface.load, {}, {}, {}});
    cooling.for_solver.back().row_sums.add(all, sums);
  }
}

Var BasisState::internal_forces(const Var& at) const {
  Var forces = stiffness(at);
  for (const BasisLoads::Cooled& surface : integrated->cooled) forces = forces + surface.loss(at);
  return forces;
}

bool BasisState::moves() const {
  return !std::ranges::all_of(stiffness.positions, &Var::is_constant) ||
         !std::ranges::all_of(integrated->cooled, [](const auto& surface) {
           return surface.conductance.is_constant();
         });
}

CellGradient BasisState::gradient() const {
  const PointSet& centres = stiffness.space->centres;
  const std::vector<Var> slopes = centres.slopes(u);
  CellGradient rows(stiffness.law.components());
  for (int d = 0; d < stiffness.law.dimension; ++d) {
    const Var all = slopes[d] / centres.along(centres.jacobian(stiffness.positions, d), d);
    for (Index c = 0; c < std::ssize(rows); ++c)
      rows[c].push_back(reshape(row(all, c), {all.size() / std::ssize(rows)}));
  }
  return rows;
}

StiffnessProduct BasisState::own_product() const {
  std::vector<BasisLoads::Cooled> cooled = integrated->cooled;
  for (BasisLoads::Cooled& surface : cooled) surface.conductance = surface.conductance.value();
  return [own = stiffness, cooled](const Tensor& at) {
    Var forces = own.product(at);
    const double energy = dot(at, forces).item();
    for (const BasisLoads::Cooled& surface : cooled) forces = forces + surface.loss(at);
    return std::pair{forces.value(), energy};
  };
}

}  // namespace fieldgrad
