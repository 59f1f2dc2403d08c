#include "fieldgrad/fenn/fields.hpp"

#include <array>
#include <future>

#include "fenn/solved_state.hpp"
#include "fieldgrad/io/npy.hpp"
#include "fieldgrad/io/picture.hpp"
#include "fieldgrad/io/vti.hpp"

namespace fieldgrad {
namespace {

constexpr std::size_t worth_a_thread = 1 << 20;

struct FieldKind {
  std::string_view name;
  const char* caption;
  bool solid;
  CellQuantity quantity;  // `value` for those on nodes.
};

constexpr std::array<FieldKind, 10> kinds{{
    {"displacement", "size of displacement", true, CellQuantity::value},
    {"temperature", "temperature", false, CellQuantity::value},
    {"stress", "size of stress", true, CellQuantity::stress},
    {"strain", "size of strain", true, CellQuantity::strain},
    {"principal_stress", "largest principal stress", true, CellQuantity::principal_stress},
    {"principal_strain", "largest principal strain", true, CellQuantity::principal_strain},
    {"von_mises", "von Mises stress", true, CellQuantity::von_mises},
    {"energy_density", "energy density", true, CellQuantity::energy},
    {"heat_flux", "size of heat flux", false, CellQuantity::stress},
    {"temperature_gradient", "size of temperature gradient", false, CellQuantity::strain},
}};

const FieldKind& kind_of(Field field) { return kinds.at(static_cast<std::size_t>(field)); }

bool is_tensor(Field field) { return field == Field::stress || field == Field::strain; }

// The Euclidean norm over the last axis. Entries from `twice` on stand twice in their tensor.
NdArray sizes(const NdArray& array, Index twice) {
  const Index entries = array.shape().back();
  const std::span<double> in = array.values<double>();
  NdArray result(Shape(array.shape().begin(), array.shape().end() - 1), Type::float64);
  const std::span<double> out = result.values<double>();
  for (Index i = 0; i < result.size(); ++i) {
    double sum = 0;
    for (Index n = 0; n < entries; ++n)
      sum += (n < twice ? 1 : 2) * in[i * entries + n] * in[i * entries + n];
    out[i] = std::sqrt(sum);
  }
  return result;
}

std::vector<double> means(const double* sums, int count, double cells) {
  std::vector<double> values(sums, sums + count);
  for (double& value : values) value /= cells;
  return values;
}

}  // namespace

std::string_view name_of(Field field) { return kind_of(field).name; }

std::vector<Field> fields_of(Physics physics) {
  std::vector<Field> fields;
  for (std::size_t n = 0; n < kinds.size(); ++n) {
    const auto field = static_cast<Field>(n);
    if (physics == Physics::thermoelasticity || field == Field::energy_density ||
        kinds.at(n).solid == (physics != Physics::heat)) {
      fields.push_back(field);
    }
  }
  return fields;
}

Fields::Fields(Grid grid, std::shared_ptr<const SolvedState> solid,
               std::shared_ptr<const SolvedState> heat)
    : grid_(std::move(grid)), solid_(std::move(solid)), heat_(std::move(heat)) {}

const SolvedState& Fields::state_of(Field which) const {
  const auto& state =
      kind_of(which).solid && (solid_ || which != Field::energy_density) ? solid_ : heat_;
  if (!state)
    throw InputError("this solution has no " + std::string(name_of(which)) + "; see fields_of");
  return *state;
}

NdArray Fields::field(Field which) const {
  const CellQuantity quantity = kind_of(which).quantity;
  return quantity == CellQuantity::value ? state_of(which).on_nodes()
                                         : state_of(which).on_cells(quantity);
}

std::vector<Statistics> Fields::statistics() const {
  std::vector<Statistics> all;
  for (const auto& state : {heat_, solid_}) {
    if (!state) continue;
    const std::vector<GroupTotals> totals = state->totals();
    const Lattice& lattice = state->field.lattice;
    all.resize(totals.size());
    for (std::size_t n = 0; n < totals.size(); ++n) {
      const GroupTotals& sums = totals[n];
      Statistics& group = all[n];
      group.label = state->groups[n].label;
      group.material = state->groups[n].material;
      group.cells = state->groups[n].cells;
      group.volume_fraction =
          static_cast<double>(group.cells) / static_cast<double>(lattice.cells.count());
      group.strain_energy = sums.energy * lattice.cell_volume();
      if (sums.cells == 0) continue;
      if (state->law.solid) {
        group.mean_stress = means(sums.stress, state->law.strains(), sums.cells);
        group.mean_strain = means(sums.strain, state->law.strains(), sums.cells);
        group.mean_von_mises = sums.von_mises / sums.cells;
        group.max_von_mises = sums.peak_von_mises;
      } else {
        group.mean_heat_flux = means(sums.stress, state->law.strains(), sums.cells);
        group.mean_temperature = sums.value / sums.cells;
      }
    }
  }
  return all;
}

void Fields::write(const std::vector<Field>& which, const std::filesystem::path& npy_folder,
                   const std::filesystem::path& vti_file,
                   const std::function<void()>& after_each) const {
  const SolvedState& main = state_of(Field::energy_density);
  std::vector<VtiField> declared;
  for (const Field name : which) {
    const LawKind law = state_of(name).law;
    const CellQuantity quantity = kind_of(name).quantity;
    const bool on_nodes = quantity == CellQuantity::value;
    declared.push_back(
        {std::string(name_of(name)), on_nodes,
         on_nodes ? law.components() : entries_of(quantity, law.dimension, law.components()),
         is_tensor(name)});
  }
  const bool has_regions = !main.materials.phase.empty();
  if (has_regions) declared.push_back({main.groups.front().label ? "label" : "material"});

  std::optional<VtiWriter> vti;
  if (!vti_file.empty()) vti.emplace(vti_file, grid_, declared);
  for (std::size_t n = 0; n < which.size() && (vti || !npy_folder.empty()); ++n) {
    const NdArray values = field(which[n]);
    // One thread cannot fill a fast disk, so the two files are written side by side.
    auto npy = std::async(
        vti && values.bytes() > worth_a_thread ? std::launch::async : std::launch::deferred, [&] {
          if (!npy_folder.empty()) write_npy(npy_folder / (declared[n].name + ".npy"), values);
        });
    if (vti) vti->write(values);
    npy.get();
    if (after_each) after_each();
  }
  if (!vti) return;
  if (has_regions) vti->write(main.regions());
  vti->close();
}

void Fields::draw(Field which, const std::filesystem::path& file, const std::string& title) const {
  const SolvedState& state = state_of(which);
  // A pore of one cell has material at all of its nodes, so it shows only in a field on cells.
  const bool by_cell = which == Field::temperature && !state.materials.phase.empty();
  NdArray values = by_cell ? state.on_cells(CellQuantity::value) : field(which);
  if (which == Field::principal_stress || which == Field::principal_strain) {
    values = values.component(0);
  } else if (std::ssize(values.shape()) > grid_.dimension()) {
    values = sizes(values, grid_.dimension());
  }
  draw_field(file, grid_, values, title, kind_of(which).caption);
}

}  // namespace fieldgrad
