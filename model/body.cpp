#include "model/body.hpp"

#include <fmt/format.h>

#include <mutex>

#include "model/rows.hpp"
#include "model/sampler.hpp"
#include "model/tensors.hpp"

namespace fieldgrad {
namespace {

// Beyond these, the elements' own error is large enough to mislead.
constexpr double locking_poisson = 0.49;
constexpr double locking_aspect = 4;

constexpr double huge = 1e100;
constexpr const char* must_be_positive =
    "must be positive, from 1e-100 to 1e100; for empty space use void = true";
constexpr MaterialProperty conductivity{"conductivity",
                                        &Material::conductivity,
                                        &Isotropic::modulus,
                                        &MaterialArrays::modulus,
                                        1 / huge,
                                        huge,
                                        must_be_positive};
constexpr MaterialProperty young{
    "E",      &Material::E, &Isotropic::modulus, &MaterialArrays::modulus,
    1 / huge, huge,         must_be_positive};
constexpr MaterialProperty poisson{
    "nu",
    &Material::nu,
    &Isotropic::poisson,
    &MaterialArrays::poisson,
    -1,
    0.5,
    "must lie between -1 and 0.5, both excluded; for rubber use 0.49"};
constexpr MaterialProperty expansion{"expansion",
                                     &Material::expansion,
                                     &Isotropic::expansion,
                                     &MaterialArrays::expansion,
                                     -huge,
                                     huge,
                                     "must be below 1e100 in size"};

bool has_scalars(const Material& material, const Problem& problem, bool solid) {
  return !material.is_void && !is_anisotropic(material, problem, solid);
}

struct Range {
  double least = INFINITY, greatest = 0;

  void add(double low, double high) {
    least = std::min(least, low);
    greatest = std::max(greatest, high);
  }
};

double sample(Sampler& sampler, const MaterialProperty& property, const Site& cell) {
  const double value = sampler(cell, cell_centre);
  if (value <= property.above || value >= property.below)
    sampler.refuse(value, cell, cell_centre, property.requirement);
  return value;
}

// Puts a property into the rows, or if it varies within any material, into an array by cell.
Range resolve(const MaterialProperty& property, const Problem& problem, const Body& body,
              MaterialArrays& arrays) {
  const Geometry& geometry = body.geometry();
  const std::vector<Phase>& phases = body.phases();
  std::vector<std::optional<Sampler>> samplers(problem.materials.size());
  bool varies = false;
  for (std::size_t m = 0; m < samplers.size(); ++m) {
    if (!has_scalars(problem.materials[m], problem, body.storage().law.solid)) continue;
    samplers[m].emplace(problem.materials[m].*property.given,
                        fmt::format("material[{}].{}", m, property.name), problem.sources, geometry,
                        SamplerOptions{.on_nodes = false, .image = problem.image});
    if (samplers[m]->constant()) sample(*samplers[m], property, {});
    varies = varies || !samplers[m]->constant();
  }
  Range range;
  for (std::size_t p = 0; p < phases.size(); ++p) {
    const std::optional<Sampler>& sampler = samplers[phases[p].material];
    if (!sampler || !sampler->constant()) continue;
    arrays.rows[p].values.*property.value = *sampler->constant();
    range.add(*sampler->constant(), *sampler->constant());
  }
  if (!varies) return range;

  const Array<double> values(body.host(), geometry.cells().count());
  std::mutex merging;
  in_row_blocks(body.host(), geometry.cells(), [&](const Rows& rows) {
    std::vector<std::optional<Sampler>> own = samplers;
    Range seen;
    rows.each([&](const Site& site, Index cell) {
      std::optional<Sampler>& sampler =
          own[phases[arrays.phase.empty() ? 0 : arrays.phase[cell]].material];
      values[cell] = sampler ? sample(*sampler, property, site) : 0;
      if (sampler) seen.add(values[cell], values[cell]);
    });
    const std::scoped_lock lock(merging);
    range.add(seen.least, seen.greatest);
  });
  arrays.*property.per_cell = values;
  return range;
}

void check_void(const Problem& problem, std::size_t index) {
  const Material& m = problem.materials[index];
  const bool has_values = m.E || m.nu || m.conductivity || m.expansion || m.orthotropic ||
                          !m.stiffness.empty() || !m.conductivity_tensor.empty() ||
                          !m.expansion_tensor.empty();
  if (m.is_void && has_values) {
    throw InputError(problem.sources(fmt::format("material[{}].void", index)),
                     "void = true contradicts this material's values; keep one or the other");
  }
}

}  // namespace

std::vector<MaterialProperty> properties_of(const Problem& problem, bool solid) {
  if (!solid) return {conductivity};
  if (problem.physics == Physics::thermoelasticity) return {young, poisson, expansion};
  return {young, poisson};
}

Storage plan_storage(const Problem& problem, int dimension, bool solid) {
  if (solid && problem.plane.has_value() != (dimension == 2)) {
    throw InputError(
        problem.sources("plane"),
        dimension == 2
            ? "a solid in 2D needs plane = \"stress\" (a thin plate) or \"strain\" (a long body)"
            : "plane is for 2D grids, and this one is 3D; leave it out");
  }
  Storage storage{{dimension, solid, true}, solid};
  const double* first_nu = nullptr;
  for (const Material& material : problem.materials) {
    if (is_anisotropic(material, problem, solid)) storage.law.isotropic = false;
    if (material.is_void) continue;
    const double* nu = material.nu.number();
    if (first_nu == nullptr) first_nu = nu;
    if (nu == nullptr || *nu != *first_nu) storage.proportional = false;
  }
  storage.proportional = storage.proportional && storage.law.isotropic;
  if (storage.proportional && first_nu != nullptr)
    storage.ratio = lambda_over_mu(*first_nu, problem.plane == Plane::stress);
  for (const MaterialProperty& property : properties_of(problem, solid)) {
    storage.varying += std::ranges::any_of(problem.materials, [&](const Material& material) {
      return has_scalars(material, problem, solid) &&
             (material.*property.given).number() == nullptr;
    });
  }
  return storage;
}

Body::Body(const Problem& problem, const Geometry& geometry, bool solid, const Device& host)
    : host_(host),
      geometry_(geometry),
      storage_(plan_storage(problem, geometry.dimension(), solid)) {
  for (std::size_t m = 0; m < problem.materials.size(); ++m) check_void(problem, m);
  PhaseMap map = map_phases(problem, geometry, host);
  phases_ = std::move(map.phases);
  notes_ = std::move(map.notes);
  arrays_.phase = map.of_cell;
  arrays_.plane_stress = problem.plane == Plane::stress;

  Range range;
  std::vector<PhaseRow> rows;
  for (const Phase& phase : phases_) {
    const Material& material = problem.materials[phase.material];
    PhaseRow row;
    if (is_anisotropic(material, problem, solid)) {
      row = anisotropic_row(problem, phase.material, phase.label, storage_.law);
      const Eigen::VectorXd diagonal = unpack(row.matrix, storage_.law.strains()).diagonal();
      range.add(diagonal.minCoeff(), diagonal.maxCoeff());
    }
    if (groups_.empty() || !phase.label || phase.label != groups_.back().label) {
      groups_.push_back({phase.label, phase.material, 0});
    }
    groups_.back().cells += phase.cells;
    row.group = static_cast<int>(groups_.size()) - 1;
    row.solid = !material.is_void;
    solid_cells_ += row.solid ? phase.cells : 0;
    rows.push_back(row);
    cells_kept_.push_back(phase.cells);
  }
  if (solid_cells_ == 0) {
    throw InputError(
        problem.sources(problem.image ? "grid.image" : "material"),
        "every cell is void, so there is nothing to solve; check the labels and thresholds");
  }
  rows.emplace_back();  // For cells that are left out.
  for (const PhaseRow& row : rows) solid_.push_back(static_cast<char>(row.solid));
  arrays_.rows = Array<PhaseRow>(host, rows);

  for (const MaterialProperty& property : properties_of(problem, solid)) {
    const Range found = resolve(property, problem, *this, arrays_);
    if (property.value == &Isotropic::modulus) range.add(found.least, found.greatest);
    if (property.value == &Isotropic::poisson && found.greatest > locking_poisson &&
        !arrays_.plane_stress) {
      notes_.push_back(
          fmt::format("With nu = {}, cells lock and the body may come out far too stiff; compare "
                      "with nu = {} or with a finer grid.",
                      found.greatest, locking_poisson));
    }
  }
  const auto [shortest, longest] = std::ranges::minmax(geometry.grid().spacing);
  if (solid && longest > locking_aspect * shortest) {
    notes_.push_back(
        fmt::format("Cells are {:.3g} times as long as they are thick, which makes them too stiff "
                    "in bending; compare with more equal spacings.",
                    longest / shortest));
  }
  moduli_ = {range.greatest, range.least, {}, arrays_.modulus};
  for (const PhaseRow& row : arrays_.rows.to_vector())
    moduli_.of_phase.push_back(row.isotropic ? row.values.modulus : row.matrix[0]);
}

bool Body::is_solid(const Site& cell) const {
  for (int d = 0; d < 3; ++d) {
    if (cell[d] < 0 || cell[d] >= geometry_.cells()[d]) return false;
  }
  return is_solid(offset_of(geometry_.cells(), cell));
}

bool Body::touches_material(const Site& node) const {
  if (!has_voids()) return true;
  for (int corner = 0; corner < geometry_.lattice().corners(); ++corner) {
    if (is_solid(cell_with_corner(node, corner))) return true;
  }
  return false;
}

void Body::leave_out(Index first, Index last) {
  for (Index cell = first; cell < last; ++cell) --cells_kept_[arrays_.phase[cell]];
  std::fill(arrays_.phase.data() + first, arrays_.phase.data() + last,
            static_cast<PhaseIndex>(phases_.size()));
  solid_cells_ -= last - first;
  cells_left_out_ += last - first;
}

}  // namespace fieldgrad
