#include "physics/materials.hpp"

#include <fmt/format.h>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/tensor/extremes.hpp"
#include "model/tensors.hpp"

namespace fieldgrad {
namespace {

// Stands for every property of a phase that has none, until that phase is zeroed.
constexpr double placeholder = 0.25;

// A phase's matrix, and then its thermal stress.
Eigen::VectorXd tensor_entries(const PhaseRow& row, LawKind law) {
  const int strains = law.strains();
  Eigen::VectorXd entries(law.constants() + strains);
  entries << Eigen::Map<const Eigen::VectorXd>(row.matrix, law.constants()),
      unpack(row.matrix, strains) * Eigen::Map<const Eigen::VectorXd>(row.free_strain, strains);
  return entries;
}

// What a small change of a tensor's number is small beside.
double scale_of(const Problem& problem, const Slot& slot) {
  if (slot.name.starts_with("orientation")) return 10;
  if (slot.name == "nu" || slot.name.starts_with("orthotropic.nu")) return 0.1;
  if (slot.name != "expansion" && slot.row == slot.column) return *value_at(problem, slot).number();
  const double largest = largest_entry(problem, slot);
  return largest > 0 ? largest : 1;
}

}  // namespace

Medium<double> TapedMedium::with(const Tensor& values) const {
  Medium<double> medium = outline;
  medium.values = as_array(values);
  return medium;
}

Var TapedMedium::on_cells(int constant) const {
  if (outline.proportional && constant == 1) return outline.ratio * on_cells(0);
  const Var values = row(constants, constant);
  return outline.phase.empty() ? values : Groups(outline.phase, values.size()).look_up(values);
}

MaterialLayer::MaterialLayer(const Problem& problem, const Composition& body, const Device& device,
                             const Lattice& lattice)
    : problem_(problem),
      body_(body),
      device_(device),
      lattice_(lattice),
      arrays_(body.arrays().on(device)),
      phases_({}, 0) {
  if (arrays_.phase.empty()) arrays_.phase = Array<PhaseIndex>::zeros(device, body.cell_count());
  phases_ = {arrays_.phase, arrays_.rows.size()};
}

// `of_phase` takes a row and its material, which is negative for the cells that are left out.
template <class Holds>
Tensor MaterialLayer::table(const Holds& of_phase) const {
  std::vector<double> values;
  values.reserve(arrays_.rows.size());
  for (Index p = 0; p < arrays_.rows.size(); ++p) {
    values.push_back(of_phase(body_.arrays().rows[p],
                              p < std::ssize(body_.phases()) ? body_.phases()[p].material : -1));
  }
  return Tensor::from(device_, values);
}

// With one phase the last axis is left to broadcasting.
Var MaterialLayer::on_cells(const Var& of_phases) const {
  if (!body_.arrays().phase.empty()) return phases_.look_up(of_phases);
  return of_phases.shape().size() == 1 ? row(of_phases, 0) : slice(of_phases, 1, 0, 1);
}

Var MaterialLayer::within_solid(const Var& of_cells) const {
  if (!body_.has_voids()) return of_cells;
  return select(on_cells(table([](const PhaseRow& row, int) { return row.solid; })).value(),
                of_cells, Tensor::scalar(device_, 0));
}

MaterialLayer::Property MaterialLayer::property(const MaterialProperty& which,
                                                const std::vector<Given>& inputs) const {
  const auto has_it = [](const PhaseRow& row) { return row.solid && row.isotropic; };
  Property result{table([&](const PhaseRow& row, int) {
    return has_it(row) ? row.values.*which.value : placeholder;
  })};
  // Arrays go in after numbers, each on the phases of its mask.
  std::vector<std::pair<Tensor, Var>> arrays;
  std::vector<int> replaced;
  for (const Given& input : inputs) {
    if (input.slot.name != which.name || input.slot.is_number) continue;
    const Tensor mask =
        table([&](const PhaseRow&, int material) { return material == input.slot.index; });
    replaced.push_back(input.slot.index);
    if (input.is_scalar()) {
      result.values = select(mask, input.value, result.values);
    } else {
      arrays.emplace_back(mask, input.value);
    }
  }
  if (const Array<double>& own = arrays_.*which.per_cell; !own.empty()) {
    const auto keeps = [&](const PhaseRow& row, int material) {
      return has_it(row) && std::ranges::count(replaced, material) == 0;
    };
    arrays.emplace(arrays.begin(), table(keeps), as_tensor(device_, own, {own.size()}));
  }
  for (const auto& [mask, array] : arrays) {
    if (body_.arrays().phase.empty()) {
      if (row(mask, 0).item() != 0) result = {array, true};
    } else {
      result = {select(on_cells(mask).value(), array,
                       result.by_cell ? result.values : on_cells(result.values)),
                true};
    }
  }
  if (replaced.empty()) return result;

  const Extremes found = extremes_of(result.values.value());
  if (found.check == 0 && found.least > which.above && found.greatest < which.below) return result;
  const double wrong = found.check != 0             ? NAN
                       : found.least <= which.above ? found.least
                                                    : found.greatest;
  throw InputError(
      fmt::format("an input gives {} = {}, but it {}", which.name, wrong, which.requirement));
}

// The few operations from a tensor's numbers to its matrix are differentiated by central
// differences, which are right to ten digits.
Var MaterialLayer::tensors(const std::vector<Given>& inputs) const {
  const LawKind law = body_.storage().law;
  const Index phases = arrays_.rows.size();
  using Table = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto upload = [&](const Table& entries) {
    return Tensor::from(device_, std::vector(entries.data(), entries.data() + entries.size()))
        .reshaped({entries.rows(), phases});
  };
  Problem problem = problem_;
  const auto fill = [&](const Problem& from, Table entries, int material) {
    for (Index p = 0; p + 1 < phases; ++p) {
      const Phase& phase = body_.phases()[p];
      if (phase.material == material)
        entries.col(p) = tensor_entries(anisotropic_row(from, material, phase.label, law), law);
    }
    return entries;
  };

  std::vector<Given> own;
  std::ranges::copy_if(inputs, std::back_inserter(own), [&](const Given& input) {
    return input.slot.part == Slot::Part::material && input.slot.acts_on(law.solid) &&
           is_anisotropic(problem.materials[input.slot.index], problem, law.solid);
  });
  for (const Given& input : own) set_value(problem, input.slot, input.value.item());
  const Table none = Table::Zero(law.constants() + law.strains(), phases);
  Table entries = none;
  for (Index p = 0; p < phases; ++p) entries.col(p) = tensor_entries(body_.arrays().rows[p], law);
  std::vector<Partial> partials;
  for (const Given& input : own) {
    entries = fill(problem, entries, input.slot.index);
    if (input.value.is_constant()) continue;
    const double value = *value_at(problem, input.slot).number();
    const double step = 1e-5 * scale_of(problem, input.slot);
    const auto at = [&](double number) {
      Problem moved = problem;
      set_value(moved, input.slot, number);
      try {
        return std::pair{number, fill(moved, none, input.slot.index)};
      } catch (const InputError&) {  // Next to a tensor that is not positive definite.
        return std::pair{value, fill(problem, none, input.slot.index)};
      }
    };
    const auto [high, above] = at(value + step);
    const auto [low, below] = at(value - step);
    const Var slope = upload(high > low ? Table((above - below) / (high - low)) : none);
    partials.push_back({input.value, [slope](const Var& gradient) { return dot(slope, gradient); },
                        [slope](const Var& change) { return slope * change; }});
  }
  return record("material tensors", upload(entries), std::move(partials));
}

TapedMedium MaterialLayer::operator()(const std::vector<Given>& inputs) const {
  const Storage& storage = body_.storage();
  const LawKind law = storage.law;
  const Index cells = body_.cell_count();
  const bool thermal = law.solid && problem_.physics == Physics::thermoelasticity;
  const bool proportional =
      storage.proportional &&
      std::ranges::none_of(inputs, [](const Given& input) { return input.slot.name == "nu"; });
  TapedMedium medium{{lattice_, law, {}, {}, proportional, storage.ratio},
                     problem_.physics == Physics::neo_hookean};

  std::vector<Property> properties;
  for (const MaterialProperty& which : properties_of(problem_, law.solid))
    properties.push_back(property(which, inputs));
  const bool by_cell = std::ranges::any_of(properties, &Property::by_cell);
  const auto aligned = [&](const Var& of_phases) {
    return by_cell ? on_cells(of_phases) : of_phases;
  };
  const auto get = [&](int n) {
    return properties[n].by_cell ? properties[n].values : aligned(properties[n].values);
  };
  Var mu = get(0);
  if (!by_cell || body_.has_voids() || !law.isotropic)
    mu = mu * aligned(table([](const PhaseRow& row, int) { return row.solid && row.isotropic; }));
  const Var nu = law.solid ? get(1) : Var();
  if (law.solid) mu = shear_modulus(mu, nu);
  mu = broadcast(mu, {by_cell ? cells : arrays_.rows.size()});
  const Var lambda = law.solid && (!proportional || thermal)
                         ? mu * lambda_over_mu(nu, arrays_.plane_stress)
                         : Var();

  const auto column = [&](const std::vector<double>& entries) {
    return Tensor::from(device_, entries).reshaped({std::ssize(entries), 1});
  };
  const Var anisotropic = law.isotropic ? Var() : tensors(inputs);
  if (law.isotropic) {
    medium.constants = medium.outline.stored_constants() == 1 ? stack({mu}) : stack({mu, lambda});
  } else {
    std::vector<double> per_mu;
    std::vector<double> per_lambda;
    for (int i = 0; i < law.strains(); ++i) {
      for (int j = 0; j <= i; ++j) {
        per_mu.push_back(isotropic_entry(law.solid ? law.dimension : 0, i, j, 1, 0));
        per_lambda.push_back(isotropic_entry(law.dimension, i, j, 0, 1));
      }
    }
    medium.constants = column(per_mu) * mu + aligned(slice(anisotropic, 0, 0, law.constants()));
    if (law.solid) medium.constants = medium.constants + column(per_lambda) * lambda;
  }
  if (thermal) {
    std::vector<double> normal(law.strains());
    std::fill_n(normal.begin(), law.dimension, 1);
    const Var free_strain =
        law.dimension == 2 && !arrays_.plane_stress ? get(2) * (1 + nu) : get(2);
    Var stress = column(normal) * ((2 * mu + law.dimension * lambda) * free_strain);
    if (anisotropic)
      stress = stress + aligned(slice(anisotropic, 0, law.constants(), anisotropic.shape()[0]));
    medium.thermal_stress = by_cell ? stress : phases_.look_up(stress);
  }

  const Tensor first = row(medium.constants.value(), 0).value();
  Extremes all = extremes_of(first);
  for (int i = 1; i < law.strains() && !law.isotropic; ++i)
    all.add(extremes_of(row(medium.constants.value(), packed(i, i)).value()));
  medium.moduli = {all.greatest, all.least_positive};
  if (by_cell) {
    medium.moduli.of_phase.resize(arrays_.rows.size());
    medium.moduli.of_cell = as_array(first);
  } else {
    medium.moduli.of_phase = first.to_vector();
    if (law.isotropic) medium.constants = phases_.look_up(medium.constants);
    if (!law.isotropic) medium.outline.phase = arrays_.phase;
  }
  return medium;
}

}  // namespace fieldgrad
