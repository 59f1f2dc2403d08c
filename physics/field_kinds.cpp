#include "physics/field_kinds.hpp"

#include <array>

namespace fieldgrad {
namespace {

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

const FieldKind& kind_of(Field field) { return kinds.at(static_cast<std::size_t>(field)); }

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

std::vector<std::string> component_names(Field field, int dimension) {
  const std::string name(name_of(field));
  if (field == Field::temperature || field == Field::von_mises || field == Field::energy_density)
    return {name};
  std::vector<std::string> names{"x", "y", "z"};
  if (field == Field::principal_stress || field == Field::principal_strain) names = {"1", "2", "3"};
  names.resize(dimension);
  if (field == Field::stress || field == Field::strain) {
    for (std::string& axis : names) axis += axis;
    if (dimension == 3) names.insert(names.end(), {"yz", "xz"});
    if (dimension > 1) names.emplace_back("xy");
  }
  for (std::string& component : names) component.insert(0, name + "_");
  return names;
}

NdArray pictured(Field which, const NdArray& values, int rank, int dimension) {
  if (std::ssize(values.shape()) == rank) return values;
  if (which == Field::principal_stress || which == Field::principal_strain)
    return values.component(0);
  return sizes(values, dimension);
}

void add_statistics(std::vector<Statistics>& all, const std::vector<Group>& groups,
                    const std::vector<GroupTotals>& totals, LawKind law, double volume) {
  all.resize(totals.size());
  for (std::size_t n = 0; n < totals.size(); ++n) {
    const GroupTotals& sums = totals[n];
    Statistics& group = all[n];
    group.label = groups[n].label;
    group.material = groups[n].material;
    group.cells = groups[n].cells;
    group.strain_energy = sums.energy * volume;
    if (sums.cells == 0) continue;
    if (law.solid) {
      group.mean_stress = means(sums.stress, law.strains(), sums.cells);
      group.mean_strain = means(sums.strain, law.strains(), sums.cells);
      group.mean_von_mises = sums.von_mises / sums.cells;
      group.max_von_mises = sums.peak_von_mises;
    } else {
      group.mean_heat_flux = means(sums.stress, law.strains(), sums.cells);
      group.mean_temperature = sums.value / sums.cells;
    }
  }
}

}  // namespace fieldgrad
