#include "model/composition.hpp"

#include <fmt/format.h>

#include "model/tensors.hpp"

namespace fieldgrad {
namespace {

// Beyond this, the elements' own error is large enough to mislead.
constexpr double locking_poisson = 0.49;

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

bool has_scalars(const Material& material, const Problem& problem, bool solid) {
  return !material.is_void && !is_anisotropic(material, problem, solid);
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

Composition::Composition(const Problem& problem, int dimension, bool solid, const Device& host,
                         const std::function<PhaseMap()>& map_cells, const Resolve& resolve)
    : host_(host), storage_(plan_storage(problem, dimension, solid)) {
  for (std::size_t m = 0; m < problem.materials.size(); ++m) check_void(problem, m);
  PhaseMap map = map_cells();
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
    cell_count_ += phase.cells;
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
    const Range found = resolve(property, phases_, arrays_);
    if (property.value == &Isotropic::modulus) range.add(found.least, found.greatest);
    if (property.value == &Isotropic::poisson && found.greatest > locking_poisson &&
        !arrays_.plane_stress) {
      notes_.push_back(
          fmt::format("With nu = {}, cells lock and the body may come out far too stiff; compare "
                      "with nu = {} or with a finer grid.",
                      found.greatest, locking_poisson));
    }
  }
  moduli_ = {range.greatest, range.least, {}, arrays_.modulus};
  for (const PhaseRow& row : arrays_.rows.to_vector())
    moduli_.of_phase.push_back(row.isotropic ? row.values.modulus : row.matrix[0]);
}

void Composition::leave_out(Index first, Index last) {
  for (Index cell = first; cell < last; ++cell) --cells_kept_[arrays_.phase[cell]];
  std::fill(arrays_.phase.data() + first, arrays_.phase.data() + last,
            static_cast<PhaseIndex>(phases_.size()));
  solid_cells_ -= last - first;
  cells_left_out_ += last - first;
}

}  // namespace fieldgrad
