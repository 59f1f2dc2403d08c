#include "hidenn/body.hpp"

#include "autodiff/operands.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "hidenn/quadrature.hpp"

namespace fieldgrad {
namespace {

bool is_given(const std::vector<Given>& inputs, const Slot& slot) {
  return std::ranges::any_of(inputs,
                             [&](const Given& input) { return input.slot.key == slot.key; });
}

}  // namespace

Var MeshState::internal_forces(const Var& at) const {
  Var forces = energy.forces(at);
  for (const MeshConvection& surface : convection) forces = forces + surface.losses(at);
  return forces;
}

Var MeshState::potential_energy(const Var& at) const {
  Var total = loads ? energy(at) - dot(loads, at) : energy(at);
  for (const MeshConvection& surface : convection) total = total + dot(surface.losses(at), at) / 2;
  return total;
}

MeshState MeshState::constant() const {
  MeshState state = *this;
  for (Var* part :
       {&state.energy.positions, &state.energy.constants, &state.loads, &state.prescribed})
    *part = part->value();
  for (MeshConvection& surface : state.convection)
    surface.conductance = surface.conductance.value();
  for (Var& motion : state.free_motions) motion = motion.value();
  return state;
}

const HeldValues& MeshState::held() const { return body->held; }

Shape MeshState::cell_shape() const { return {body->topology->cells()}; }

CellGradient MeshState::gradient() const {
  const Region& centres = body->centres();
  const Var volume = centres.measure(energy.positions);
  const CellGradient inverse = centres.scaled_inverse(energy.positions);
  CellGradient rows(u.shape()[0], std::vector<Var>(inverse.size()));
  for (int k = 0; k < std::ssize(inverse); ++k) {
    const std::vector<Var> local = centres.rows_at_points(u, k);
    for (std::size_t n = 0; n < rows.size() * inverse.size(); ++n)
      accumulate(rows[n / inverse.size()][n % inverse.size()],
                 local[n / inverse.size()] * inverse[k][n % inverse.size()]);
  }
  for (std::vector<Var>& entries : rows) {
    for (Var& entry : entries) entry = centres.to_cells(entry / volume);
  }
  return rows;
}

Var MeshState::rise_at_centres() const {
  return body->centres().to_cells(body->centres().at_points(row(rise, 0)));
}

MeshBody::MeshBody(Problem stated, std::shared_ptr<const Topology> checked, bool solid, Device on,
                   SolverOptions solver, const Composition* within)
    : problem(std::move(stated)),
      topology(std::move(checked)),
      device(std::move(on)),
      options(std::move(solver)),
      model(problem, *topology, solid, device.host(), within),
      shape{model.law.components(), topology->nodes()},
      positions(to_tensor(device, topology->positions, topology->dimension())),
      materials(model.of_materials, model.composition, device),
      loads(problem, *topology, model, device),
      held(device, model.supports, problem.fixes.size(), shape),
      elements_(lay_out(device, *topology,
                        [this](Index cell) { return model.composition.is_solid(cell); })) {
  for (int m = 0; m < std::ssize(problem.materials); ++m) {
    for (const Slot& slot : slots_of(problem, Slot::Part::material, m)) {
      const Value value = value_at(problem, slot);
      if (!slot.acts_on(solid) || value.expression() == nullptr ||
          Expression(*value.expression(), "", 3, false).is_constant())
        continue;
      std::vector<Piece> own = cells_where(*topology, [&](Index cell) {
        return model.composition.is_solid(cell) && model.composition.phase_of(cell).material == m;
      });
      if (own.empty()) continue;
      const int points = points_for(own, *topology, {{value, problem.sources(slot.key)}});
      graded_.push_back({slot, {device, *topology, std::move(own), points}});
    }
  }
}

double MeshBody::quadrature_error(const Positions& at) const {
  double worst = 0;
  const auto add = [&](const Region& region, const Value& value) {
    worst =
        std::fmax(worst, fieldgrad::quadrature_error(region.pieces(), at, value, region.points()));
  };
  for (const auto& [slot, value, region] : loads.terms()) add(*region, value);
  for (const auto& [slot, region] : graded_) add(region, value_at(problem, slot));
  return worst;
}

const Region& MeshBody::centres() const {
  if (!centres_)
    centres_.emplace(
        device, *topology,
        cells_where(*topology, [this](Index cell) { return model.composition.is_solid(cell); }), 1);
  return *centres_;
}

const Region& MeshBody::cells() const {
  if (std::ranges::all_of(centres().pieces(), is_simplex, &Piece::type)) return centres();
  if (!cells_) cells_.emplace(device, *topology, centres().pieces(), 2);
  return *cells_;
}

// Each cell takes the expression's mean, which for a simplex gives the exact energy.
std::vector<Given> MeshBody::with_graded(std::vector<Given> inputs, const Var& at) const {
  for (const auto& [slot, region] : graded_) {
    if (is_given(inputs, slot)) continue;
    const Var measure = region.measure(at);
    const Var values = evaluate(*value_at(problem, slot).expression(), problem.sources(slot.key),
                                region.rows_at_points(at), difference_step * model.size);
    const Var volumes = region.to_cells(measure);
    const Tensor one = Tensor::scalar(device, 1);
    inputs.push_back(
        {slot, select(volumes.value(),
                      region.to_cells(values * measure) / select(volumes.value(), volumes, one),
                      0.25 * one)});
  }
  return inputs;
}

Var MeshBody::prescribed(const std::vector<Given>& all, const Var& moved) {
  std::vector<Given> inputs = inputs_of(all, Slot::Part::fix, model.law.solid);
  for (int f = 0; moved && f < std::ssize(problem.fixes); ++f) {
    for (const Slot& slot : slots_of(problem, Slot::Part::fix, f)) {
      const Value value = value_at(problem, slot);
      if (!slot.acts_on(model.law.solid) || value.expression() == nullptr || is_given(inputs, slot))
        continue;
      const Picker own(device, {topology->nodes()}, held.nodes_of(slot));
      std::vector<Var> coordinates;
      coordinates.reserve(topology->dimension());
      for (int d = 0; d < topology->dimension(); ++d)
        coordinates.push_back(own.take(row(moved, d)));
      inputs.push_back({slot, evaluate(*value.expression(), problem.sources(slot.key), coordinates,
                                       difference_step * model.size)});
    }
  }
  return held.prescribed(inputs);
}

std::vector<Var> MeshBody::free_motions(const Var& at) const {
  std::vector<Var> all;
  const int components = model.law.components();
  for (const MeshModel::FreePart& part : model.free_parts) {
    const Picker own(device, {topology->nodes()}, part.nodes);
    const Var inside = own.put(Tensor::full(device, {own.size()}, 1));
    const std::size_t first = all.size();
    for (Index m = 0; m < part.motions.cols(); ++m) {
      std::vector<Var> rows;
      for (int c = 0; c < components; ++c) {
        const double shift = probe(Vector3d::Zero(), c).dot(part.motions.col(m));
        Var value = shift * inside;
        for (int d = 0; d < components && components > 1; ++d) {
          const double turn = probe(Vector3d::Unit(d), c).dot(part.motions.col(m)) - shift;
          if (turn != 0) value = value + turn / model.size * (row(at, d) - part.origin[d]) * inside;
        }
        rows.push_back(value);
      }
      Var motion = stack(rows);
      for (std::size_t n = first; n < all.size(); ++n)
        motion = motion - all[n] * dot(all[n], motion);
      all.push_back(motion / sqrt(dot(motion, motion)));
    }
  }
  return all;
}

Var MeshBody::thermal_load(const MeshState& state) const {
  const Region& region = cells();
  const int axes = topology->dimension();
  const CellGradient inverse = region.scaled_inverse(state.energy.positions);
  const Var rise = problem.thickness * region.at_points(row(state.rise, 0));
  std::vector<Var> rows(axes);
  for (int n = 0; n < axes * axes; ++n) {
    const int i = n / axes, d = n % axes;
    if (i != d && model.law.isotropic) continue;
    const Var stress =
        rise * region.from_cells(row(state.medium.thermal_stress, voigt(axes, i, d)));
    for (int k = 0; k < axes; ++k) accumulate(rows[i], region.to_nodes(stress * inverse[k][d], k));
  }
  return stack(rows);
}

MeshState MeshBody::materials_of(const std::vector<Given>& inputs, const Var& moved) {
  const std::vector<Given> own = inputs_of(inputs, Slot::Part::material, model.law.solid);
  const bool stated = own.empty() && (!moved || graded_.empty());
  MeshState state = stated ? stated_materials_.value_or(MeshState{}) : MeshState{};
  if (!state.energy.elements) {
    state.inputs = with_graded(own, moved ? moved : positions);
    // This names the place of a value that no material can have.
    if (stated && !graded_.empty())
      compose(with_materials(model.of_materials, {topology->cells()}, state.inputs), *topology,
              model.law.solid, device.host());
    state.medium = materials(state.inputs);
    state.medium.outline.law = model.law;
    std::vector<Var> rows;
    rows.reserve(model.law.constants());
    for (int k = 0; k < model.law.constants(); ++k) rows.push_back(state.medium.on_cells(k));
    state.energy = {
        elements_, model.law,  state.medium.large, {problem.thickness, options.gauss_points == 3},
        {},        stack(rows)};
    if (stated) stated_materials_ = state;
  }
  state.body = shared_from_this();
  state.energy.positions = moved ? moved : positions;
  return state;
}

MeshState MeshBody::equations(const std::vector<Given>& inputs, const Var& moved,
                              const Var& nodal_loads, const Var& rise) {
  MeshState state = materials_of(inputs, moved);
  const std::vector<Given> of_loads = inputs_of(inputs, Slot::Part::load, model.law.solid);
  const std::vector<Given> of_fixes = inputs_of(inputs, Slot::Part::fix, model.law.solid);
  for (const auto* more : {&of_loads, &of_fixes})
    state.inputs.insert(state.inputs.end(), more->begin(), more->end());
  state.prescribed = prescribed(inputs, moved);
  state.free_motions = free_motions(state.energy.positions);

  if (of_loads.empty() && !moved && !stated_loads_) stated_loads_ = loads({}, positions);
  const MeshLoads found =
      of_loads.empty() && !moved ? *stated_loads_ : loads(of_loads, state.energy.positions);
  if (nodal_loads) expect_shape(nodal_loads_key, nodal_loads, shape);
  state.applied = found.applied;
  accumulate(state.applied, nodal_loads);
  state.convection = found.convection;
  state.rise = rise;
  for (const Var& part : {state.applied, found.ambient, rise ? thermal_load(state) : rise})
    accumulate(state.loads, part);
  return state;
}

}  // namespace fieldgrad
