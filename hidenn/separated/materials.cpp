#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <deque>
#include <map>

#include "hidenn/grading.hpp"
#include "hidenn/separated/system.hpp"
#include "kernels/text.hpp"
#include "model/composition.hpp"
#include "model/tensors.hpp"

namespace fieldgrad::separated {
namespace {

// The work of a sweep grows with this, and that of the error estimate with its square.
constexpr Index most_terms = 40;

// Which material is where. As on the full grid, a cell's centre decides.
class Regions {
 public:
  Regions(const System& system, std::vector<Stations> stations) : setting_(system.setting) {
    const Problem& problem = setting_.problem;
    for (std::size_t m = 0; m < problem.materials.size(); ++m) refuse_unsupported(m);
    for (int d = 0; d < system.dimension(); ++d) {
      for (Station& station : stations[d]) station = system.unmoved(d, station.cell, 0.5);
    }
    centres = std::move(stations);
    const auto labelled = [](const Material& material) {
      return !material.label.empty() || !material.groups.empty() ||
             material.orientation.euler_by_label;
    };
    if (problem.image || problem.materials.empty() ||
        std::ranges::any_of(problem.materials, labelled)) {
      map_image();
      return;
    }
    for (int m = 0; m < std::ssize(problem.materials); ++m) {
      const std::string& where = problem.materials[m].where;
      phases.push_back({std::nullopt, m});
      quantities.emplace_back(where.empty() ? Value(1) : Value(where),
                              fmt::format("material[{}].where", m), setting_, centres);
    }
    matched.resize(phases.size());
  }

  // Its place among the phases.
  std::size_t at(const Place& place) {
    if (matched.empty()) return static_cast<std::size_t>(quantities[0](place));
    std::optional<std::size_t> last;
    for (std::size_t m = 0; m < quantities.size(); ++m) {
      if (quantities[m](place) == 0) continue;
      matched[m] = true;
      last = m;
    }
    if (last) return *last;
    Point centre{};
    for (int d = 0; d < setting_.geometry.dimension(); ++d)
      centre[d] = centres[d][place[d]].position;
    throw InputError(setting_.problem.sources("material"), "no material fills the cell at " +
                                                               setting_.geometry.describe(centre) +
                                                               "; put first one without where");
  }

  std::vector<Stations> centres;
  std::vector<Phase> phases;
  std::deque<Quantity> quantities;
  std::vector<bool> matched;  // Empty if there is an image.
  std::vector<std::string> notes;

 private:
  void refuse_unsupported(std::size_t m) const {
    const Material& material = setting_.problem.materials[m];
    const auto source = [&](const char* name) {
      return setting_.problem.sources(fmt::format("material[{}].{}", m, name));
    };
    if (material.is_void) {
      throw InputError(source("void"),
                       "a separated solution fills its box, so it can have no void; use a soft "
                       "material, or leave out [basis] modes and tolerance");
    }
    if (material.where.empty()) return;
    const Expression where(material.where, source("where"), setting_.geometry.dimension(), true,
                           setting_.parameters);
    for (const std::string& name : setting_.parameters) {
      if (where.uses(name))
        throw InputError(source("where"),
                         fmt::format("where cannot use the parameter {}, since an interface that "
                                     "moves does not separate; use it in the material's values",
                                     name));
    }
  }

  void map_image() {
    const Shape shape = setting_.geometry.grid().cell_shape();
    PhaseMap map = map_phases(setting_.problem, setting_.geometry, Device::cpu());
    phases = std::move(map.phases);
    notes = std::move(map.notes);
    quantities.emplace_back(
        map.of_cell.empty() ? Value(0) : Value(NdArray(shape, map.of_cell.to_vector())),
        "grid.image", setting_, centres);
  }

  const Setting& setting_;
};

// The materials' constants at some stations.
class Constants {
 public:
  Constants(System& system, const std::vector<Stations>& stations, bool at_centres)
      : regions(system, stations),
        problem_(system.setting.problem),
        properties_(properties_of(problem_, system.law.solid)) {
    for (const Quantity& quantity : regions.quantities) quantities.push_back(&quantity);
    for (int m = 0; m < std::ssize(problem_.materials); ++m) {
      values_.emplace_back();
      if (!has_scalars(problem_.materials[m], problem_, system.law.solid)) continue;
      for (const MaterialProperty& property : properties_) {
        const std::string key = fmt::format("material[{}].{}", m, property.name);
        quantities.push_back(&values_.back().emplace_back(
            problem_.materials[m].*property.given, key, system.setting,
            at_centres || !is_graded(problem_.materials[m].*property.given) ? regions.centres
                                                                            : stations,
            SamplerOptions{.on_nodes = false, .image = problem_.image}));
        system.pin(*quantities.back(), key);
      }
    }
  }

  bool is_isotropic(std::size_t phase) const {
    return !values_[regions.phases[phase].material].empty();
  }

  // The conductivity or the shear modulus, and Lame's lambda. Both are zero where it is
  // anisotropic.
  std::array<double, 2> moduli(const Place& place) {
    const std::deque<Quantity>& values = values_[regions.phases[regions.at(place)].material];
    std::array<double, 2> given{};
    for (std::size_t n = 0; n < values.size(); ++n) {
      given[n] = values[n](place);
      if (given[n] <= properties_[n].above || given[n] >= properties_[n].below)
        values[n].refuse(given[n], place, properties_[n].requirement);
    }
    if (values.size() < 2) return given;
    const double mu = shear_modulus(given[0], given[1]);
    return {mu, mu * lambda_over_mu(given[1], problem_.plane == Plane::stress)};
  }

  Regions regions;
  std::vector<const Quantity*> quantities;

 private:
  const Problem& problem_;
  std::vector<MaterialProperty> properties_;
  std::deque<std::deque<Quantity>> values_;
};

MatrixXd blank_law(LawKind law) { return MatrixXd::Zero(stresses_of(law), law.strains()); }

MatrixXd isotropic_law(const System& system, double mu, double lambda) {
  MatrixXd law = blank_law(system.law);
  for (int n = 0; n < law.cols() * law.cols(); ++n) {
    const int i = n / static_cast<int>(law.cols());
    const int j = n % static_cast<int>(law.cols());
    law(i, j) = isotropic_entry(system.law.solid ? system.dimension() : 0, i, j, mu, lambda);
  }
  if (law.rows() > law.cols() && system.setting.problem.plane == Plane::strain)
    law.bottomLeftCorner(1, 2).setConstant(lambda);
  return law;
}

MatrixXd anisotropic_law(const System& system, const Phase& phase) {
  const PhaseRow row =
      anisotropic_row(system.setting.problem, phase.material, phase.label, system.law);
  MatrixXd law = blank_law(system.law);
  law.topRows(law.cols()) = unpack(row.matrix, system.law.strains());
  if (law.rows() > law.cols() && system.setting.problem.plane == Plane::strain)
    law.row(3) = Eigen::RowVector3d(row.normal_stress);
  return law;
}

// The integral of field dv_i/dx_a law(ia, jb) du_j/dx_b, for one product of the field.
Operator stiffness_of(const System& system, const Coefficient& coefficient, Index r) {
  const int dimension = system.dimension();
  Operator product{std::vector<std::vector<Band>>(system.axes())};
  std::vector<std::map<std::pair<bool, bool>, int>> known(system.axes());
  const auto matrix = [&](int d, bool test_slope, bool trial_slope) {
    const auto [entry, is_new] = known[d].try_emplace({test_slope, trial_slope}, known[d].size());
    if (is_new)
      product.matrices[d].push_back(
          system.lines[d].matrix(coefficient.field.factors[d].col(r), test_slope, trial_slope));
    return entry->second;
  };
  const auto strain = [&](int n) {
    return system.law.solid ? voigt(dimension, n / dimension, n % dimension) : n;
  };
  const int slopes = system.law.components() * dimension;
  for (int test = 0; test < slopes; ++test) {
    for (int trial = 0; trial < slopes; ++trial) {
      const double entry = coefficient.law(strain(test), strain(trial));
      if (entry == 0) continue;
      Operator::Term term{
          test / dimension, trial / dimension, entry * system.setting.problem.thickness, {}};
      for (int d = 0; d < system.axes(); ++d)
        term.matrix.at(d) = matrix(d, d == test % dimension, d == trial % dimension);
      product.terms.push_back(term);
    }
  }
  return product;
}

}  // namespace

std::vector<std::vector<Index>> find_interfaces(System& system) {
  const Problem& problem = system.setting.problem;
  const Grid& grid = system.setting.geometry.grid();
  std::vector<Stations> stations(system.dimension());
  for (int d = 0; d < system.dimension(); ++d) {
    for (Index cell = 0; cell < grid.cells[d]; ++cell) stations[d].push_back({cell});
  }
  for (const ParameterRange& range : system.options.parameters)
    stations.push_back({{0, 0, range.low}});
  Constants constants(system, stations, true);
  Regions& regions = constants.regions;
  add_new(system.accuracy.notes, regions.notes);

  const auto conditions = std::span(constants.quantities).first(regions.quantities.size());
  Accuracy exact{1e-9, 0, {}, system.accuracy.activity};
  const Sum phase =
      Sampling({conditions.begin(), conditions.end()}, stations, "the materials' layout",
               problem.sources("material"), exact)
          .separate([&](const Place& place) { return regions.at(place); }, 1, most_terms);
  add_new(system.accuracy.notes, exact.notes);
  for (std::size_t m = 0; m < regions.matched.size(); ++m) {
    if (regions.matched[m]) continue;
    throw InputError(
        problem.sources(fmt::format("material[{}].where", m)),
        fmt::format("where = \"{}\" holds at no cell's centre; the grid spans {}",
                    problem.materials[m].where, system.setting.geometry.describe_extent()));
  }

  std::vector<std::vector<Index>> interfaces;
  for (int d = 0; d < system.dimension(); ++d) {
    std::set<Index> nodes = system.pinned[d];  // So far, where the materials' values jump.
    for (Index n = 1; n < grid.cells[d] && phase.terms() > 0; ++n) {
      if (!phase.factors[d].row(n).isApprox(phase.factors[d].row(n - 1), 1e-9)) nodes.insert(n);
    }
    interfaces.emplace_back(nodes.begin(), nodes.end());
  }
  return interfaces;
}

void separate_materials(System& system) {
  const Problem& problem = system.setting.problem;
  const std::vector<Stations> stations = system.stations();
  Constants constants(system, stations,
                      system.options.basis.order == 0 && !system.options.move_nodes);
  const Sampling sampling(constants.quantities, stations, "the material",
                          problem.sources("material"), system.accuracy);
  const std::vector<Phase>& phases = constants.regions.phases;
  std::vector<MatrixXd> laws(phases.size());
  std::vector<double> softest(phases.size());
  for (std::size_t p = 0; p < phases.size(); ++p) {
    if (constants.is_isotropic(p)) continue;
    laws[p] = anisotropic_law(system, phases[p]);
    const MatrixXd square = laws[p].topRows(laws[p].cols());
    softest[p] = Eigen::SelfAdjointEigenSolver<MatrixXd>(square).eigenvalues()[0];
  }
  const auto [envelope, least] = sampling.envelope([&](const Place& place) {
    return constants.moduli(place)[0] + softest[constants.regions.at(place)];
  });
  system.softest = envelope;

  Index terms = 0;
  const auto add = [&](const MatrixXd& law, double scale, const Function& field) {
    system.material.push_back({sampling.separate(field, scale, most_terms - terms), law});
    const Coefficient& added = system.material.back();
    terms += added.field.terms();
    for (Index r = 0; r < added.field.terms(); ++r)
      system.stiffness.add(stiffness_of(system, added, r));
    if (added.field.terms() == 0) system.material.pop_back();
  };
  const Storage storage = plan_storage(problem, system.dimension(), system.law.solid);
  add(isotropic_law(system, 1, storage.ratio), least,
      [&](const Place& place) { return constants.moduli(place)[0]; });
  if (system.law.solid && !storage.proportional)
    add(isotropic_law(system, 0, 1), least,
        [&](const Place& place) { return constants.moduli(place)[1]; });
  for (std::size_t p = 0; p < phases.size(); ++p) {
    if (constants.is_isotropic(p)) continue;
    add(laws[p], least / laws[p].norm(),
        [&](const Place& place) { return constants.regions.at(place) == p ? 1 : 0; });
  }
  system.whole = system.stiffness;
}

}  // namespace fieldgrad::separated
