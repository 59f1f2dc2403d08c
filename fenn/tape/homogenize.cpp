// Homogenisation on the tape. Each entry is the energy product of two load cases' fields, and is
// stationary in both, so its derivative holds them fixed.
#include <Eigen/Core>
#include <numeric>

#include "fenn/effective_properties.hpp"
#include "fenn/solved_state.hpp"
#include "fenn/tape/operators.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "fieldgrad/autodiff/sparse.hpp"
#include "fieldgrad/fenn/network.hpp"
#include "kernels/tensor/view.hpp"
#include "model/unit_cell.hpp"

namespace fieldgrad {
namespace {

// A load case's field: a periodic part, and a uniform gradient.
struct CaseField {
  Var u{};
  Eigen::Matrix<double, 3, 3, Eigen::RowMajor> gradient = Eigen::Matrix3d::Zero();

  NodeField view() const {
    NodeField field{u.value().data<double>()};
    std::copy_n(gradient.data(), 9, &field.gradient[0][0]);
    return field;
  }

  void add(double factor, const CaseField& other) {
    if (other.u) accumulate(u, factor * other.u);
    gradient += factor * other.gradient;
  }
};

using Cases = std::vector<CaseField>;

CaseField combined(const Cases& cases, const double* factors) {
  CaseField sum;
  for (std::size_t n = 0; n < cases.size(); ++n) sum.add(factors[n], cases[n]);
  return sum;
}

Tensor to_tensor(const Device& device, const Matrix& rows, const std::vector<int>& kept) {
  std::vector<double> entries;
  for (const int i : kept) {
    for (const int j : kept) entries.push_back(rows[i][j]);
  }
  return Tensor::from(device, entries).reshaped({std::ssize(kept), std::ssize(kept)});
}

// The derivative of the products of each of `left` with each of `right`. `work` gives that of one
// pair. Cases that meet no resistance have no field.
template <class Work>
Partial products(const Var& input, const Cases& left, const Cases& right, const Work& work) {
  const auto backward = [=](const Var& gradient) {
    const std::vector<double> weights = gradient.value().to_vector();
    Var sum;
    for (std::size_t i = 0; i < left.size(); ++i) {
      const CaseField other = combined(right, &weights[i * right.size()]);
      if (left[i].u && other.u) accumulate(sum, work(left[i], other));
    }
    return sum;
  };
  const auto tangent = [=](const Var& change) {
    std::vector<Var> entries;
    for (const CaseField& a : left) {
      for (const CaseField& b : right)
        entries.push_back(a.u && b.u ? dot(work(a, b), change)
                                     : Tensor::scalar(change.device(), 0));
    }
    return reshape(stack(entries), {std::ssize(left), std::ssize(right)});
  };
  return {input, backward, tangent};
}

// One field's load cases, and its medium on the tape.
class TapedCell {
 public:
  TapedCell(const Problem& problem, const Geometry& geometry, bool solid, const Device& device,
            const HomogenizeOptions& options, const std::vector<Given>& inputs)
      : cell_(Body(problem, geometry, solid, device.host()),
              options.boundary == Boundary::periodic),
        medium_(MaterialLayer(problem, cell_.body(), device, cell_.lattice())(inputs)),
        volume_(cell_.lattice().cell_volume() *
                static_cast<double>(cell_.lattice().cells.count())) {}

  Var matrix(const Matrix& rows, const std::vector<int>& kept, const Cases& all) const {
    Cases cases;
    for (const int n : kept) cases.push_back(all[n]);
    return record("homogenize", to_tensor(medium_.constants.device(), rows, kept),
                  {stiffness(cases, cases)});
  }

  // Under free expansion each case's mean stress vanishes. What a change of the materials adds to
  // that stress, the compliance turns into a change of the expansion.
  Var expansion(const Homogenized& result, const Cases& cases, CaseField free) const {
    const Device& device = medium_.constants.device();
    const int axes = cell_.lattice().dimension;
    const int strains = triangle(axes);
    const Eigen::MatrixXd compliance = compliance_of(Eigen::MatrixXd::NullaryExpr(
        strains, strains, [&](Index i, Index j) { return result.effective[i][j]; }));
    std::vector<SparseMap::Entry> entries;
    for (int n = 0; n < axes * axes; ++n) {
      const int i = n / axes, j = n % axes;
      if (std::isfinite(result.expansion[i][j]))
        free.add(result.expansion[i][j], cases[voigt(axes, i, j)]);
      for (int s = 0; s < strains; ++s)
        entries.push_back({n, s, compliance(voigt(axes, i, j), s) / (i == j ? 1 : 2)});
    }
    const Tensor none = Tensor::full(device, {strains, 1}, 0);
    const auto thermal = [medium = medium_, volume = volume_](const CaseField& a,
                                                              const CaseField& b) {
      return work_by_thermal_stress(medium, b.u.value(), a.view()) / volume;
    };
    const Cases degree{{Tensor::full(device, nodal_shape(cell_.lattice(), 1), 1)}};
    const Var stress =
        record("homogenize", none, {products(medium_.thermal_stress, cases, degree, thermal)}) -
        record("homogenize", none, {stiffness(cases, {free})});
    const Var change = SparseMap(device, axes * axes, strains, entries)(reshape(stress, {strains}));
    return reshape(change, {axes, axes}) + to_tensor(device, result.expansion, all_of(axes));
  }

  static std::vector<int> all_of(int count) {
    std::vector<int> all(count);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

 private:
  Partial stiffness(const Cases& left, const Cases& right) const {
    return products(medium_.constants, left, right,
                    [medium = medium_, volume = volume_](const CaseField& a, const CaseField& b) {
                      return work_by_constant(medium, a.view(), b.view()) / volume;
                    });
  }

  UnitCell cell_;
  TapedMedium medium_;
  double volume_;
};

// Such as "x" or "yz".
int row_of(const std::string& name, int dimension) {
  return voigt(dimension, name.front() - 'x', name.back() - 'x');
}

}  // namespace

TapedProperties homogenize(const Problem& problem, const Inputs& inputs, const Device& device,
                           const HomogenizeOptions& options) {
  const Geometry geometry(problem);
  const int dimension = geometry.dimension();
  const std::vector<Given> placed = place_inputs(problem, geometry.grid().cell_shape(),
                                                 geometry.grid().node_shape(), device, inputs);
  if (placed.size() < inputs.size()) throw UsageError("homogenize applies its own loads");

  Cases of_solid(triangle(dimension));
  Cases of_heat(dimension);
  CaseField thermal;
  HomogenizeOptions keeping = options;
  keeping.accurate_fields =
      std::ranges::any_of(placed, [](const Given& input) { return !input.value.is_constant(); });
  keeping.local_fields = [&](const std::string& name, const Fields& fields) {
    const SolvedState& state = fields.state_of(Field::energy_density);
    CaseField& field = name == "thermal"
                           ? thermal
                           : (state.law.solid ? of_solid : of_heat)[row_of(name, dimension)];
    field.u = as_tensor(device, state.u, {state.u.size()});
    std::copy_n(&state.field.gradient[0][0], 9, field.gradient.data());
    if (options.local_fields) options.local_fields(name, fields);
  };
  Problem filled = with_materials(problem, geometry.grid().cell_shape(), placed);
  filled.grid = geometry.grid();
  const Homogenized result = homogenize(filled, device, keeping);

  const bool solid = problem.physics != Physics::heat;
  std::vector<int> kept = TapedCell::all_of(static_cast<int>(result.effective.size()));
  std::erase_if(kept, [&](int n) { return std::isnan(result.effective[n][n]); });
  const TapedCell cell(problem, geometry, solid, device, options, placed);
  TapedProperties properties{
      cell.matrix(result.effective, kept, solid ? of_solid : of_heat), {}, {}};
  if (!result.expansion.empty()) properties.expansion = cell.expansion(result, of_solid, thermal);
  if (!result.conductivity.empty()) {
    properties.conductivity =
        TapedCell(problem, geometry, false, device, options, placed)
            .matrix(result.conductivity, TapedCell::all_of(dimension), of_heat);
  }
  return properties;
}

}  // namespace fieldgrad
